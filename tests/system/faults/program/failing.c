/* One thing fails in each trial. FAILURE=N is the driver's error; the default is out of memory. */
#include "../failing_host.h"
#include "program.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

static bool failing_host;
static int failure = CUDA_ERROR_OUT_OF_MEMORY;

static int run_once(const struct fault_workload *workload, unsigned nth)
{
    (void)nth;
    workload->run();
    return sweep_was_reached() ? EXIT_SUCCESS : EXIT_NOT_REACHED;
}

static int fail_if_due(const char *symbol, const void *caller)
{
    return is_own_call(symbol, caller) && sweep_is_due(symbol, caller) ? failure : CUDA_SUCCESS;
}

void fail_each_driver_call(const struct fault_workload *workload)
{
    static const struct sim_watcher watcher = {.before = fail_if_due};
    const char *given = getenv("FAILURE");
    if (given)
        failure = (int)strtol(given, NULL, 10);
    sim_watch(&watcher);
    sweep(workload, run_once);
}

bool host_allocation_fails(const char *function)
{
    return failing_host && sweep_is_due(function, NULL);
}

/* Here, since the linker cannot wrap the library's reference to one version of it. */
__attribute__((visibility("default"))) int
pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *), void *arg)
{
    if (host_allocation_fails("pthread_create"))
        return EAGAIN;
    return ((__typeof__(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(thread, attr, routine,
                                                                             arg);
}

void fail_each_allocation(const struct fault_workload *workload)
{
    failing_host = true;
    sweep(workload, run_once);
}

/* The fault may come late, but before any wrong value does, and before the workload is over. */
static int run_with_fault(const struct fault_workload *workload, unsigned nth)
{
    mix_fault_at(nth);
    workload->run();
    if (mix_has_faulted())
        fail("the fault was never returned");
    return EXIT_NOT_REACHED;
}

void fault_each_kernel(const struct fault_workload *workload)
{
    sweep(workload, run_with_fault);
}
