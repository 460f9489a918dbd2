/* Threads that launch as fast as they can, each in a blocking stream of its own. */
#include "calls.h"
#include "protocol/serve.h"

#include <pthread.h>

enum {
    THREADS = 8
};

/* Orders the writes of `job` before their reads. */
static pthread_barrier_t barrier;

static struct {
    const struct gpu *through;
    size_t count;
} job;

static void *launch_jobs(void *index)
{
    serve_pin_thread((unsigned)(uintptr_t)index);
    gpu_join();
    CUdeviceptr buffer = gpu_allocate();
    CUstream stream = gpu_stream();
    for (;;) {
        pthread_barrier_wait(&barrier);
        for (size_t i = 0; i < job.count; i++)
            gpu_launch(job.through, buffer, stream);
        MUST(job.through->cuStreamSynchronize(stream));
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static void start_threads(void)
{
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (uintptr_t index = 1; index <= THREADS; index++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, launch_jobs, (void *)index) != 0)
            errx(EXIT_FAILURE, "cannot start a thread");
    }
}

size_t threads_launch(const struct gpu *through, size_t count)
{
    if (!job.through)
        start_threads();
    job.through = through;
    job.count = count;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return THREADS * count;
}
