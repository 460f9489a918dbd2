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
    CHILD_SECONDS = 20,
    DESCRIPTORS = 1024
};

static struct gpu_context gpu;
static atomic_uint steps;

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

static void let_threads_run(void)
{
    for (unsigned until = steps + 50; steps < until;)
        sched_yield();
}

void exit_among_threads(void)
{
    gpu = gpu_retain(0);
    for (int i = 0; i < THREADS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, churn, NULL) != 0 || pthread_detach(thread) != 0)
            fail("cannot start a thread");
    }
    let_threads_run();
}

static _Noreturn void be_child(void)
{
    CUdeviceptr address = 0;
    alarm(CHILD_SECONDS);
    if (cuMemAlloc(&address, 4) != CUDA_ERROR_NOT_INITIALIZED ||
        cuCtxSynchronize() != CUDA_ERROR_NOT_INITIALIZED)
        fail("the child did not get the driver's error");
    exit(EXIT_SUCCESS);
}

void fork_among_threads(void)
{
    exit_among_threads();
    for (int i = 0; i < FORKS; i++) {
        int status = 0;
        pid_t child = fork();
        if (child == 0)
            be_child();
        if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
            fail("child %d ended with status %#x", i, (unsigned)status);
        let_threads_run();
    }
    keep_busy();
}
