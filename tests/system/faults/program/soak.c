/* Long runs. Each prints the process's memory after its first tenth, and at the end. */
#include "program.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CALLS = 10000000,
    ROUNDS = 1000000,
    LIVE_BLOCKS = 4,
    CALLS_PER_STEP = 10,
    STEPS_PER_BATCH = 500,
    BATCHES = CALLS / CALLS_PER_STEP / STEPS_PER_BATCH
};

static void print_memory(const char *when)
{
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof text, file))
        fail("cannot read /proc/self/statm");
    fclose(file);
    char *rest = NULL;
    long mapped = strtol(text, &rest, 10);
    long resident = strtol(rest, NULL, 10);
    printf("mapped_%s=%ld\nresident_%s=%ld\n", when, mapped * getpagesize(), when,
           resident * getpagesize());
}

/* CALLS_PER_STEP calls. */
static void take_step(struct shadow_buffer total, CUstream stream, uint32_t step)
{
    CUstream brief = stream_new(CU_STREAM_DEFAULT);
    struct shadow_buffer temporary = buffer_new(1 + step % 29);
    set(temporary, step);
    mix(total, temporary, stream);
    upload(temporary, step, SMALL);
    mix(temporary, temporary, brief);
    MUST(cuStreamSynchronize(brief));
    MUST(cuStreamDestroy(brief));
    buffer_free(temporary);
    mix(total, total, stream);
}

static void *run_batch(void *unused)
{
    CUstream stream = stream_new(CU_STREAM_DEFAULT);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (uint32_t step = 0; step < STEPS_PER_BATCH; step++)
        take_step(total, stream, step);
    verify(total);
    buffer_free(total);
    MUST(cuStreamDestroy(stream));
    return unused;
}

static void *run_batch_elsewhere(void *unused)
{
    struct gpu_context gpu = gpu_create(0);
    run_batch(NULL);
    MUST(cuCtxDestroy(gpu.context));
    return unused;
}

/* Ten million calls that make and end every kind of object that the library tracks. */
void soak(void)
{
    gpu_retain(0);
    for (int batch = 0; batch < BATCHES; batch++) {
        pthread_t thread;
        if (batch == BATCHES / 10)
            print_memory("early");
        if (batch % 4)
            run_batch(NULL);
        else if (pthread_create(&thread, NULL, run_batch_elsewhere, NULL) ||
                 pthread_join(thread, NULL))
            fail("cannot start a thread");
    }
    print_memory("late");
}

/* Mostly small, which is quick, and now and then a page or two of the device. */
static size_t random_size(unsigned *seed)
{
    unsigned bits = rand_r(seed) % 4096 ? 8 + (unsigned)rand_r(seed) % 7 : 22;
    return sizeof(uint32_t) + (size_t)rand_r(seed) % ((size_t)1 << bits);
}

static void replace_on_device(CUdeviceptr *block, unsigned *seed)
{
    size_t bytes = random_size(seed);
    size_t pitch = 0;
    MUST(cuMemFree(*block));
    MUST(rand_r(seed) % 4 ? cuMemAlloc(block, bytes)
                          : cuMemAllocPitch(block, &pitch, 1 + bytes % 1000, 1 + bytes / 1000, 4));
}

static void replace_pinned(void **block, unsigned *seed)
{
    size_t bytes = random_size(seed);
    if (*block)
        MUST(cuMemFreeHost(*block));
    MUST(cuMemHostAlloc(block, bytes, rand_r(seed) % 2 ? CU_MEMHOSTALLOC_PORTABLE : 0));
    memset(*block, 1, bytes);
}

/* A million rounds, each of which replaces a device block and a pinned one by others of any size.
 * Also prints the most of the device that was ever in use. */
void soak_sizes(void)
{
    CUdeviceptr on_device[LIVE_BLOCKS] = {0};
    void *pinned[LIVE_BLOCKS] = {0};
    unsigned seed = 1;
    uint64_t most = 0;
    gpu_retain(0);
    CUstream streams[] = {NULL, stream_new(CU_STREAM_NON_BLOCKING)};
    uint64_t at_first = sim_count(SIM_DEVICE_BYTES);
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS / 10) {
            print_memory("early");
            printf("device_early=%llu\n", (unsigned long long)most);
        }
        int slot = rand_r(&seed) % LIVE_BLOCKS;
        replace_on_device(&on_device[slot], &seed);
        replace_pinned(&pinned[slot], &seed);
        MUST(cuMemsetD32Async(on_device[slot], 1, 1, streams[slot == 0]));
        uint64_t used = sim_count(SIM_DEVICE_BYTES) - at_first;
        most = used > most ? used : most;
    }
    print_memory("late");
    printf("device_late=%llu\n", (unsigned long long)most);
}
