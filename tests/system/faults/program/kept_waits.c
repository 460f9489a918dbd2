/* Workloads for the rewrites that keep their wait and drop the cost. Each relies on that wait, and
 * on new memory being zero. All are within the contract of every mode. */
#include "program.h"

#include <stdlib.h>

enum {
    ZEROED_ASIDE = 4 << 20, /* words */
    KEPT_PINNED = 100       /* words */
};

/* The other workloads sweep the start of a context. */
static void start_on(CUdevice device)
{
    sweep_pause();
    gpu_retain(device);
    sweep_resume();
}

void staged_lines(void)
{
    start_on(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer longer = buffer_new(STAGED_PAST_RING);
    struct shadow_buffer shorter = buffer_new(STAGED_LEAST);
    warm_up_staging();
    upload_in(longer, 1, apart);
    mix(longer, total, NULL);
    mix(total, longer, NULL);
    verify(longer);
    verify_in(total, apart);
    mix(total, shorter, apart);
    upload_in(shorter, 2, apart); /* the stream is busy */
    mix(total, shorter, apart);
    verify_in(total, apart);
}

void staged_boxes(void)
{
    start_on(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer box = buffer_new(STAGED_PAST_RING);
    warm_up_staging();
    mix(total, box, NULL);
    upload_box(box, 1);
    verify_in(total, apart);
    mix(box, total, NULL);
    verify_box(box);
    sweep_pause();
    verify(box); /* the gaps too */
}

/* Only the free puts the legacy stream behind the kernels. */
static void free_behind(struct shadow_buffer total, struct shadow_buffer temporary, CUstream apart)
{
    mix(temporary, total, apart);
    mix(total, temporary, apart);
    buffer_free(temporary);
    verify(total);
}

void waiting_frees(void)
{
    enum {
        PAGE_TO_ITSELF = (1 << 18) + 1 /* words. The driver frees a smaller block cheaply */
    };
    start_on(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (int round = 0; round < 2; round++)
        free_behind(total, buffer_new(PAGE_TO_ITSELF), apart);

    /* From now on the wait must not trim the pool. */
    CUdeviceptr pooled = 0;
    MUST(cuMemAllocAsync(&pooled, 1, NULL));
    for (int round = 0; round < 2; round++)
        free_behind(total, buffer_new(PAGE_TO_ITSELF), apart);
}

static struct shadow_buffer rows_new(size_t rows)
{
    struct shadow_buffer buffer = {0};
    size_t pitch = 0;
    MUST(cuMemAllocPitch(&buffer.address, &pitch, 500, rows, 4));
    buffer.words = pitch * rows / sizeof *buffer.expected;
    buffer.expected = calloc(buffer.words, sizeof *buffer.expected);
    if (!buffer.expected)
        fail("out of host memory");
    return buffer;
}

/* The sizes are in one class. Once it has come and gone, a block is rounded up and serves all. */
void rounded_blocks(void)
{
    static const size_t rows[] = {33, 33, 33, 33, 34, 35, 0};
    start_on(0);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (size_t round = 0; round < COUNT(rows); round++) {
        struct shadow_buffer temporary = rows[round] ? rows_new(rows[round]) : buffer_new(4300);
        size_t bytes = temporary.words * sizeof *temporary.expected;
        if (cuMemsetD8(temporary.address, 1, bytes + 1) != CUDA_ERROR_INVALID_VALUE)
            fail("a block is longer than was asked for");
        verify(temporary);
        set(temporary, 1);
        mix(total, temporary, NULL);
        buffer_free(temporary);
    }
    verify(total);
}

/* One is zeroed while the next is in use. Only their first words are shadowed. */
void large_temporaries(void)
{
    start_on(0);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (int round = 0; round < 3; round++) {
        struct shadow_buffer temporary = {.words = SMALL, .expected = (uint32_t[SMALL]){0}};
        MUST(cuMemAlloc(&temporary.address, ZEROED_ASIDE * sizeof *temporary.expected));
        mix(temporary, total, NULL);
        mix(total, temporary, NULL);
        MUST(cuMemFree(temporary.address));
    }
    verify(total);
}

void pinned_temporaries(void)
{
    start_on(1);
    start_on(0); /* a pinned free waits for both */
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (size_t round = 0; round < 4; round++) {
        struct shadow_buffer temporary = pinned_new(KEPT_PINNED + round, CU_MEMHOSTALLOC_DEVICEMAP);
        mix(total, temporary, apart);
        pinned_free(temporary);
    }
    verify(total);

    /* The kept block is released, unless an earlier failure has left none. */
    void *other = NULL;
    sim_fail_call("cuMemHostAlloc", 1, CUDA_ERROR_OUT_OF_MEMORY);
    CUresult result = cuMemHostAlloc(&other, 1 << 16, 0);
    MUST(result == CUDA_ERROR_OUT_OF_MEMORY ? CUDA_SUCCESS : result);
    pinned_free(pinned_new(KEPT_PINNED, CU_MEMHOSTALLOC_DEVICEMAP));
}
