/* One thing fails in each trial. FAILURE=N is the driver's error; the default is out of memory. */
#include "../failing_host.h"
#include "program.h"

#include <stdlib.h>

static bool failing_host;
static int failure = CUDA_ERROR_OUT_OF_MEMORY;

static int tell(const struct story *story, unsigned nth)
{
    (void)nth;
    story->tell();
    return sweep_was_reached() ? EXIT_SUCCESS : EXIT_NOT_REACHED;
}

static int fail_if_due(const char *symbol, const void *caller)
{
    return is_own_call(symbol, caller) && sweep_is_due(symbol, caller) ? failure : CUDA_SUCCESS;
}

void fail_each_driver_call(const struct story *story)
{
    static const struct sim_watcher watcher = {.before = fail_if_due};
    const char *given = getenv("FAILURE");
    if (given)
        failure = (int)strtol(given, NULL, 10);
    sim_watch(&watcher);
    sweep(story, tell);
}

bool host_allocation_fails(const char *function)
{
    return failing_host && sweep_is_due(function, NULL);
}

void fail_each_allocation(const struct story *story)
{
    failing_host = true;
    sweep(story, tell);
}

/* The fault may come late, but before any wrong value does, and before the story is over. */
static int tell_with_fault(const struct story *story, unsigned nth)
{
    mix_fault_at(nth);
    story->tell();
    if (mix_has_faulted())
        fail("the fault was never returned");
    return EXIT_NOT_REACHED;
}

void fault_each_kernel(const struct story *story)
{
    sweep(story, tell_with_fault);
}
