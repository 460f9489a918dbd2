/* Each workload relies on the waits and barriers that one family of rewrites takes away. All are
 * within the contract of every mode. */
#include "program.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    MEDIUM = 4 << 10,  /* words: a small upload that is worth a fill */
    LARGE = 36 << 10,  /* words: past ASYNCFILL_COPY_MAX, and enough to be filled in part */
    PITCH = 16,        /* words */
    SLICE = 8 * PITCH, /* words */
    SLICES = 6
};

static void uploads(void)
{
    gpu_retain(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer input = buffer_new(SMALL);
    struct shadow_buffer other = buffer_new(SMALL);
    for (uint32_t step = 0; step < 2; step++) {
        upload(input, step, SMALL);
        mix(total, input, NULL);
        upload(other, step, SMALL); /* the wait that the next two rely on */
        mix(total, input, apart);
        verify_in(total, apart);
    }
    verify(other);
}

/* Its graphs are built, launched and updated. */
static void batched_runs(void)
{
    gpu_retain(0);
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer input = buffer_new(SMALL);
    /* Until it is known, a launch submits what is held, and that would pass for its own call. */
    mix(total, input, NULL);
    mix(total, input, NULL);
    for (uint32_t round = 0; round < 5; round++) {
        upload(input, round, SMALL);
        mix(total, input, NULL);
        set(input, round);
        mix(total, input, NULL);
        verify(total);
    }
}

static void constants(void)
{
    gpu_retain(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer medium = buffer_new(MEDIUM);
    struct shadow_buffer large = buffer_new(LARGE);
    upload(medium, 1, 3);
    mix(total, medium, NULL);
    upload(large, 2, 3);
    verify_in(total, apart);
    MUST(cuCtxSynchronize());
    mix(total, large, NULL);

    uint32_t *nearly = calloc(LARGE, sizeof *nearly);
    if (!nearly)
        fail("out of host memory");
    nearly[LARGE - 500] = 1;
    upload_words(large, nearly);
    free(nearly);
    verify_in(total, apart);
    verify(large);

    /* With pinned memory in play the upload stays a copy. */
    struct shadow_buffer pinned = {.words = SMALL, .expected = (uint32_t[SMALL]){0}};
    uint32_t *seen = NULL;
    MUST(cuMemHostAlloc((void **)&seen, sizeof *seen * SMALL, CU_MEMHOSTALLOC_DEVICEMAP));
    pinned.address = (uintptr_t)seen;
    set(pinned, 0);
    mix(pinned, medium, NULL);
    upload(large, 3, 1);
    if (seen[0] != pinned.expected[0])
        fail("a kernel was still to run after the upload behind it");
    verify(large);

    /* This keeps the wait, and the upload is still a fill. */
    MUST(cuCtxSetLimit(CU_LIMIT_PRINTF_FIFO_SIZE, 1 << 20));
    mix(total, large, NULL);
    upload(large, 4, 1);
    verify_in(total, apart);
    verify(large);
    verify(medium);
}

static void frees(void)
{
    gpu_retain(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (uint32_t step = 0; step < 3; step++) {
        struct shadow_buffer temporary = buffer_new(step < 2 ? 128 : 256);
        set(temporary, step + 1);
        mix(total, temporary, NULL);
        buffer_free(temporary);
        if (step == 1)
            verify_in(total, apart);
    }
    CUdeviceptr too_much = 0;
    if (cuMemAlloc(&too_much, (size_t)1 << 40) == CUDA_SUCCESS)
        fail("the device has a terabyte free");
    struct shadow_buffer last = buffer_new(128);
    upload(last, 5, SMALL);
    verify_in(total, apart);
    verify(last);
}

/* A stream-ordered free may end any allocation, and the pool's next gets the same address. */
static void pools(void)
{
    gpu_retain(0);
    struct shadow_buffer plain = buffer_ready(128);
    MUST(cuMemFreeAsync(plain.address, NULL));
    MUST(cuCtxSynchronize());
    struct shadow_buffer pooled = {.words = 256, .expected = (uint32_t[256]){0}};
    MUST(cuMemAllocAsync(&pooled.address, pooled.words * sizeof *pooled.expected, NULL));
    set(pooled, 1);
    mix(pooled, pooled, NULL);
    verify(pooled);
    free(plain.expected);
}

static void readbacks(void)
{
    gpu_retain(0);
    struct shadow_buffer flag = buffer_ready(1);
    struct shadow_buffer input = buffer_ready(1);
    sweep_thin_out();
    for (uint32_t step = 0; step < WARM_UP; step++) {
        mix(flag, input, NULL);
        verify(flag);
    }
}

static void batched_readbacks(void)
{
    readbacks();
}

/* Through the bounce buffer, until the mailbox takes over. */
static void bounced_readbacks(void)
{
    readbacks();
}

/* The simulated GPU is always far behind, which is when tiny writes become kernels. */
static void tiny_writes(void)
{
    gpu_retain(0);
    struct shadow_buffer total = buffer_ready(1);
    struct shadow_buffer input = buffer_new(1);
    sweep_thin_out();
    for (uint32_t step = 0; step < WARM_UP; step++) {
        set(input, step);
        mix(total, input, NULL);
    }
    verify(total);
}

static void shapes(void)
{
    gpu_retain(0);
    struct shadow_buffer box = buffer_ready((size_t)SLICES * SLICE);
    struct shadow_buffer total = buffer_ready(box.words);
    struct shadow_buffer rows = buffer_ready(LARGE);
    mix(total, box, NULL);
    for (size_t slice = 0; slice < SLICES; slice++)
        set_rows(box, slice * SLICE, PITCH, 3, 5);
    mix(total, box, NULL);
    set_rows(rows, 1, 4, 2, LARGE / 4);
    verify(rows);
    verify(total);
}

static void routing(void)
{
    gpu_retain(0);
    CUstream streams[] = {stream_new(CU_STREAM_DEFAULT), stream_new(CU_STREAM_DEFAULT)};
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer totals[] = {buffer_ready(SMALL), buffer_ready(SMALL)};
    struct shadow_buffer inputs[] = {buffer_new(SMALL), buffer_new(SMALL)};
    for (uint32_t step = 0; step < 4; step++) {
        struct shadow_buffer input = inputs[step / 2];
        set(input, step + 1);
        mix(totals[step % 2], input, streams[step % 2]);
    }
    upload(inputs[0], 9, SMALL);
    mix(totals[0], inputs[0], streams[0]);
    verify_in(totals[1], apart);
    verify(totals[0]);
}

/* What a dropped barrier owes to streams that had no part in it. */
static void other_streams(void)
{
    gpu_retain(0);
    CUstream first = stream_new(CU_STREAM_DEFAULT);
    CUstream second = stream_new(CU_STREAM_DEFAULT);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer input = buffer_ready(SMALL);
    struct shadow_buffer other = buffer_ready(SMALL);
    mix(total, input, first);
    set(other, 1);
    mix(other, other, second);
    MUST(cuStreamSynchronize(second));
    verify_in(total, apart);

    mix(total, input, first);
    set(input, 2);
    CUstream late = stream_new(CU_STREAM_DEFAULT);
    mix(other, input, late);
    MUST(cuStreamDestroy(first));
    set(input, 3);
    mix(total, input, second);
    set(input, 4);
    verify_in(other, CU_STREAM_PER_THREAD);
    verify_in(total, late);
}

static void synchronises(void)
{
    gpu_retain(0);
    CUstream stream = stream_new(CU_STREAM_DEFAULT);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    MUST(cuCtxSynchronize());
    mix(total, total, stream);
    MUST(cuStreamSynchronize(stream));
    mix(total, total, NULL);
    MUST(cuCtxSynchronize());
    verify_in(total, apart);
}

static void run_up_a_debt(struct shadow_buffer total, struct shadow_buffer input)
{
    mix(total, input, NULL);
    upload(input, 1, SMALL);
    struct shadow_buffer temporary = buffer_new(SMALL);
    set(temporary, 2);
    mix(total, temporary, NULL);
    buffer_free(temporary);
}

/* Device 1, since the second thread is using device 0. */
static void contexts(void)
{
    struct gpu_context second = gpu_create(1);
    struct gpu_context first = gpu_retain(1);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    run_up_a_debt(total, buffer_ready(SMALL));
    gpu_use(second);
    verify(buffer_ready(SMALL));
    gpu_use(first);
    verify_in(total, apart);
    MUST(cuCtxDestroy(second.context));
    MUST(cuDevicePrimaryCtxRelease(1));

    gpu_retain(1);
    total = buffer_ready(SMALL);
    run_up_a_debt(total, buffer_ready(SMALL));
    verify(total);
}

/* A typed fill is the program's own call, so it may fail; but then it must say so. */
static void typed_fills(void)
{
    gpu_retain(0);
    int (*fill)(void *, const void *, size_t, size_t, CUstream) =
        (int (*)(void *, const void *, size_t, size_t, CUstream))dlsym(RTLD_DEFAULT,
                                                                       "asyncfill_fill");
    CUstream streams[] = {stream_new(CU_STREAM_DEFAULT), stream_new(CU_STREAM_DEFAULT)};
    struct shadow_buffer total = buffer_ready(SMALL);
    struct shadow_buffer input = buffer_ready(SMALL);
    struct shadow_buffer other = buffer_new(SMALL);
    const uint32_t pair[] = {7, 8};
    mix(total, input, streams[0]);
    set(other, 1);
    for (int tries = 0; fill((void *)input.address, pair, sizeof pair, SMALL / 2, streams[1]);)
        if (tries++)
            fail("a fill failed twice");
    for (size_t i = 0; i < SMALL; i++)
        input.expected[i] = pair[i % 2];
    verify(input);
    verify(total);
}

static void host_copies(void)
{
    gpu_retain(0);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_ready(SMALL);
    for (uint32_t from = 1; from < 3; from++) {
        uint32_t to = 0;
        mix(total, total, NULL);
        MUST(cuMemcpy((uintptr_t)&to, (uintptr_t)&from, sizeof from));
        if (to != from)
            fail("a copy between host buffers was lost");
        verify_in(total, apart);
    }
}

void keep_busy(void)
{
    gpu_retain(0);
    CUstream stream = stream_new(CU_STREAM_DEFAULT);
    CUstream apart = stream_new(CU_STREAM_NON_BLOCKING);
    struct shadow_buffer total = buffer_new(SMALL);
    struct shadow_buffer input = buffer_new(SMALL);
    set(total, 0);
    set(input, 1);
    mix(total, input, stream);
    upload(input, 2, SMALL);
    verify_in(total, apart);
    mix(total, input, stream);
    MUST(cuStreamSynchronize(stream));
    MUST(cuStreamDestroy(stream));
    buffer_free(input);
    verify(total);
}

const struct fault_workload workloads[] = {
#define WORKLOAD(name, ...) {#name, name, keep_busy},
#include "../workloads.def"
#undef WORKLOAD
    {0}};
