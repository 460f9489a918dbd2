/* Holds the workload's thread just before or just after one driver call, while a second thread does
 * its part. So each trial is one interleaving, and the same one every time. */
#include "program.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NAP_US = 50
};

static void (*second_thread)(void);
static bool must_never_wait;
static bool started;
static pthread_t thread;
static atomic_long thread_id;
static atomic_bool done;
static sem_t prepared, let_in, workload_over;

/* The library's own calls that wait for the program's work on the GPU. Its blocking upload follows
 * only its own fill, and other threads are kept out between the two. */
static const char *const waiting_calls[] = {
    "cuCtxSynchronize", "cuStreamSynchronize", "cuEventSynchronize",   "cuMemFree_v2",
    "cuModuleLoadData", "cuFuncLoad",          "cuMemHostRegister_v2", "cuMemFreeHost"};

static void *run_second_thread(void *prelude)
{
    if (prelude)
        ((void (*)(void))prelude)();
    sem_post(&prepared);
    sem_wait(&let_in);
    thread_id = syscall(SYS_gettid);
    second_thread();
    done = true;
    return NULL;
}

void second_thread_prepare(void (*prelude)(void))
{
    if (started)
        return;
    started = true;
    if (pthread_create(&thread, NULL, run_second_thread, (void *)prelude) != 0)
        fail("cannot start a thread");
    sem_wait(&prepared);
}

static void start_second_thread(void)
{
    second_thread_prepare(NULL);
    sem_post(&let_in);
}

static bool second_thread_sleeps(void)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/self/task/%ld/stat", thread_id);
    FILE *file = fopen(text, "r");
    bool sleeps = file && fgets(text, sizeof text, file) && strstr(text, ") S ");
    if (file)
        fclose(file);
    return sleeps;
}

void second_thread_run(void)
{
    sweep_pause();
    start_second_thread();
    while (!done)
        usleep(NAP_US);
}

void second_thread_wait(void)
{
    done = true;
    sem_wait(&workload_over);
}

static bool may_wait_for_gpu(const char *symbol, bool own)
{
    for (size_t i = 0; own && i < COUNT(waiting_calls); i++)
        if (strcmp(symbol, waiting_calls[i]) == 0)
            return true;
    /* Any call of the program's may, if only for room in a queue. Retains take turns. */
    return !own && strcmp(symbol, "cuDevicePrimaryCtxRetain") != 0;
}

/* A second thread that is stuck behind a call that waits for the GPU hangs the trial. */
static void switch_if_due(const char *symbol, const void *caller, bool own)
{
    if (strcmp(symbol, "cuCtxGetCurrent") == 0 || !sweep_is_due(symbol, caller))
        return;
    start_second_thread();
    bool may_stick = !must_never_wait || !may_wait_for_gpu(symbol, own);
    while (!done && !(may_stick && second_thread_sleeps()))
        usleep(NAP_US);
}

static int before(const char *symbol, const void *caller)
{
    switch_if_due(symbol, caller, is_own_call(symbol, caller));
    return CUDA_SUCCESS;
}

/* The real driver does not check handles as this one does: a dead one may crash it. */
static void after(const char *symbol, const void *caller, int result)
{
    bool own = is_own_call(symbol, caller);
    bool is_question = strstr(symbol, "cuCtxGet") || strstr(symbol, "ParamInfo");
    if (own && !is_question && result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
        fail("the library's own %s returned %d", symbol, result);
    switch_if_due(symbol, caller, own);
}

static int run_interleaved(const struct fault_workload *workload, unsigned nth)
{
    (void)nth;
    sem_init(&prepared, 0, 0);
    sem_init(&let_in, 0, 0);
    sem_init(&workload_over, 0, 0);
    workload->run();
    second_thread_run();
    sem_post(&workload_over);
    pthread_join(thread, NULL);
    return sweep_was_reached() ? EXIT_SUCCESS : EXIT_NOT_REACHED;
}

void interleave_at_each_call(const struct fault_workload *workload)
{
    static const struct sim_watcher watcher = {before, after};
    second_thread = workload->second_thread;
    must_never_wait = second_thread == keep_busy;
    sim_watch(&watcher);
    sweep(workload, run_interleaved);
}
