/* The ends and copies of a process, while the library is in the middle of things. */
#include "program.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    FORKS = 40,
    RESETS = 10,
    CHUNKS = 20,     /* of several staged copies */
    LARGE_STEP = 10, /* counts for so many others */
    CHILD_SECONDS = 20,
    DESCRIPTORS = 1024
};

static struct gpu_context gpu;
static atomic_uint steps;
static struct shadow_buffer inherited; /* by a child */

static int inheritable_descriptors(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) == 0;
    return count;
}

static void skip_a_wait(void)
{
    gpu_retain(0);
    static struct shadow_buffer buffer;
    buffer = buffer_ready(SMALL);
    mix(buffer, buffer, NULL);
    upload(buffer, 1, SMALL);
    printf("unfinished=%llu\n", (unsigned long long)sim_count(SIM_UNFINISHED));
}

void exec_with_work_pending(void)
{
    int before = inheritable_descriptors();
    skip_a_wait();
    if (inheritable_descriptors() != before)
        fail("the next program would inherit a file of the library's");
    execl("/proc/self/exe", "faults_program", "run", "uploads", NULL);
    fail("exec failed");
}

void exit_after_a_fault(void)
{
    mix_fault_at(1);
    skip_a_wait();
}

/* Takes every lock of the library's in turn. Errors are expected once the process is ending. */
static void *churn(void *unused)
{
    cuCtxSetCurrent(gpu.context);
    for (uint32_t value = 0;; value++, steps++) {
        CUstream stream = NULL;
        CUdeviceptr address = 0;
        cuStreamCreate(&stream, CU_STREAM_DEFAULT);
        cuMemAlloc(&address, sizeof value);
        cuMemsetD32Async(address, value, 1, stream);
        cuMemcpyHtoD(address, &value, sizeof value);
        cuStreamSynchronize(stream);
        cuStreamDestroy(stream);
        cuMemFree(address);
    }
    return unused;
}

/* At most moments, one thread is in a staged copy and the others wait for it. */
static void *churn_large(void *unused)
{
    uint32_t words[STAGED_LEAST];
    cuCtxSetCurrent(gpu.context);
    for (;; steps += LARGE_STEP) {
        CUdeviceptr address = 0;
        void *pinned = NULL;
        cuMemAlloc(&address, sizeof words);
        cuMemcpyDtoH(words, address, sizeof words);
        cuMemFree(address);
        if (cuMemHostAlloc(&pinned, sizeof words, 0) == CUDA_SUCCESS)
            cuMemFreeHost(pinned);
    }
    return unused;
}

static void let_threads_run(void)
{
    for (unsigned until = steps + 50; steps < until;)
        sched_yield();
}

static void start_threads(void *(*function)(void *))
{
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, function, NULL) != 0 || pthread_detach(thread) != 0)
            fail("cannot start a thread");
    }
    let_threads_run();
}

void exit_among_threads(void)
{
    gpu = gpu_retain(0);
    start_threads(churn);
}

void exit_among_staged_copies(void)
{
    gpu = gpu_retain(0);
    warm_up_staging();
    start_threads(churn_large);
    while (sim_calls("cuMemcpyDtoHAsync_v2") < CHUNKS)
        let_threads_run();
}

static _Noreturn void be_child(void)
{
    CUdeviceptr address = 0;
    uint32_t words[STAGED_LEAST];
    alarm(CHILD_SECONDS);
    if (inherited.address &&
        cuMemcpyDtoH(words, inherited.address, sizeof words) != CUDA_ERROR_NOT_INITIALIZED)
        fail("the child's copy did not get the driver's error");
    if (cuMemAlloc(&address, 4) != CUDA_ERROR_NOT_INITIALIZED ||
        cuCtxSynchronize() != CUDA_ERROR_NOT_INITIALIZED)
        fail("the child did not get the driver's error");
    exit(EXIT_SUCCESS);
}

static void fork_once(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        be_child();
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        fail("a child ended with status %#x", (unsigned)status);
}

static void fork_often(void)
{
    for (int i = 0; i < FORKS; i++) {
        fork_once();
        let_threads_run();
    }
    keep_busy();
}

void fork_among_threads(void)
{
    exit_among_threads();
    fork_often();
}

void fork_among_staged_copies(void)
{
    exit_among_staged_copies();
    inherited = buffer_new(STAGED_LEAST);
    fork_often();
    copy_there_and_back(inherited);
}

/* Finds the workers spinning, and then asleep. There is room for one ring, so each round's copies
 * are staged only if the last context gave its own back. */
void end_after_staged_copies(void)
{
    for (unsigned round = 0; round < 4; round++) {
        gpu_retain(0);
        warm_up_staging();
        inherited = buffer_new(STAGED_LEAST);
        copy_there_and_back(inherited);
        usleep(round / 2 * 5000);
        if (round % 2)
            fork_once();
        uint64_t chunks = sim_calls("cuMemcpyDtoHAsync_v2");
        verify(inherited);
        if (sim_calls("cuMemcpyDtoHAsync_v2") < chunks + 2)
            fail("the copy of round %u was not staged", round);
        usleep(round / 2 * 5000);
        MUST(round % 2 ? cuDevicePrimaryCtxReset(0) : CUDA_SUCCESS);
        MUST(cuDevicePrimaryCtxRelease(0));
    }
}

/* The threads' own device must not be reset under them, so it is the other one. */
void reset_among_staged_copies(void)
{
    exit_among_staged_copies();
    for (int i = 0; i < RESETS; i++) {
        gpu_retain(1);
        warm_up_staging();
        copy_there_and_back(buffer_new(STAGED_LEAST));
        pinned_free(pinned_new(SMALL, 0));
        MUST(cuDevicePrimaryCtxReset(1));
        let_threads_run();
    }
    gpu_use(gpu);
    copy_there_and_back(buffer_new(STAGED_LEAST));
}
