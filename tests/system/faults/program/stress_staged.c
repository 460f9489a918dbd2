/* Several threads make staged copies and use temporaries at once, in streams of their own and in
 * shared ones. SIM_SEED chooses the steps. */
#include "program.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    THREADS = 6,
    STEPS = 60,
    STREAMS = 5
};

static struct gpu_context gpu;
static CUstream common_stream;
static CUdeviceptr common_buffer; /* used in that stream alone */
static _Thread_local unsigned seed;

static unsigned pick(unsigned count)
{
    return (unsigned)rand_r(&seed) % count;
}

static void copy_around_a_kernel(struct shadow_buffer buffer, CUstream stream)
{
    upload_in(buffer, pick(1000), stream);
    mix(buffer, buffer, stream);
    verify_in(buffer, stream);
}

static void copy_boxes(struct shadow_buffer buffer, CUstream stream)
{
    (void)stream;
    upload_box(buffer, pick(1000));
    mix(buffer, buffer, NULL);
    verify_box(buffer);
}

/* Whichever thread's upload came last, the download must see the whole of one. */
static void contest_a_buffer(struct shadow_buffer buffer, CUstream stream)
{
    uint32_t words[STAGED_PAST_RING];
    uint32_t first = pick(1000000);
    (void)buffer;
    (void)stream;
    for (uint32_t i = 0; i < COUNT(words); i++)
        words[i] = first + i;
    MUST(cuMemcpyHtoDAsync(common_buffer, words, sizeof words, common_stream));
    MUST(cuMemcpyDtoHAsync(words, common_buffer, sizeof words, common_stream));
    for (uint32_t i = 0; i < COUNT(words); i++)
        if (words[i] != words[0] + i)
            fail("word %u is from another upload than the first", i);
}

/* Here and in the next, only the free waits for the kernels. */
static void use_a_temporary(struct shadow_buffer buffer, CUstream stream)
{
    struct shadow_buffer temporary = buffer_new(STAGED_LEAST + pick(600));
    mix(temporary, buffer, stream);
    mix(buffer, temporary, stream);
    buffer_free(temporary);
    verify(buffer);
}

static void use_pinned_memory(struct shadow_buffer buffer, CUstream stream)
{
    struct shadow_buffer temporary =
        pinned_new(STAGED_LEAST + pick(600), CU_MEMHOSTALLOC_DEVICEMAP);
    mix(buffer, temporary, stream);
    pinned_free(temporary);
    verify(buffer);
}

static void *run_thread(void *index)
{
    static void (*const steps[])(struct shadow_buffer, CUstream) = {
        copy_around_a_kernel, copy_boxes, contest_a_buffer, use_a_temporary, use_pinned_memory};
    const char *given = getenv("SIM_SEED");
    seed = (unsigned)(uintptr_t)index + THREADS * (given ? (unsigned)strtoul(given, NULL, 10) : 0);
    gpu_use(gpu);
    CUstream streams[STREAMS] = {stream_new(CU_STREAM_DEFAULT), stream_new(CU_STREAM_NON_BLOCKING),
                                 common_stream, NULL, CU_STREAM_PER_THREAD};
    struct shadow_buffer buffer = buffer_new(STAGED_PAST_RING);
    for (int step = 0; step < STEPS; step++)
        steps[pick(COUNT(steps))](buffer, streams[pick(STREAMS)]);
    verify(buffer);
    buffer_free(buffer);
    return NULL;
}

void stress_staged(void)
{
    pthread_t threads[THREADS];
    gpu = gpu_retain(0);
    common_stream = stream_new(CU_STREAM_NON_BLOCKING);
    MUST(cuMemAlloc(&common_buffer, STAGED_PAST_RING * sizeof(uint32_t)));
    warm_up_staging(); /* so the threads race to pin the ring, and to start the workers */
    for (uintptr_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_thread, (void *)i) != 0)
            fail("cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}
