/* Sizes that vary share rounded blocks, and the program cannot tell. */
#include "scenario.h"

#include <dlfcn.h>

enum {
    BASE = 2400000,
    STEP = 40004,
    PAGE = 2 * MIB,
    PADDING = 1 /* which overlap may add */
};

void varying_sizes_share_blocks(void)
{
    word *seen = device_words(1);
    for (word i = 0; i < 20; i++) {
        size_t words = (BASE + i * 7 % 20 * STEP) / sizeof(word);
        word *block = allocate(words * sizeof(word));
        LAUNCH(add, NULL, .dst = seen, .src = block + words - 1, .value = i);
        MUST(cudaMemset(block, 0xff, words * sizeof(word)));
        MUST(cudaFree(block));
        EXPECT_EQ(download(seen), i);
        EXPECT(i < 2 || true_size(block) == (size_t)2 * PAGE);
    }
}

void sizes_of_several_pages_come_to_share_blocks(void)
{
    word *block = NULL;
    for (size_t i = 0; i < 8; i++) {
        MUST(cudaFree(block = allocate((size_t)33 * MIB + i * MIB / 4)));
        MUST(cudaDeviceSynchronize());
    }
    EXPECT_EQ(true_size(block), 36 * MIB);
}

static void note_limits(char *block, size_t bytes, char *other)
{
    size_t size = 0;
    unsigned type = 0;
    MUST(DRIVER(cuMemGetAddressRange)(NULL, &size, (CUdeviceptr)block));
    NOTE(size);
    MUST(DRIVER(cuPointerGetAttribute)(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                       (CUdeviceptr)block + bytes - 1));
    NOTE(size);
    NOTE(DRIVER(cuPointerGetAttribute)(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                       (CUdeviceptr)block + bytes));
    NOTE(cudaMemset(block, 0, bytes));
    NOTE(cudaMemset(block, 0, bytes + 1));
    NOTE(cudaMemcpy(other, block + 1, bytes, cudaMemcpyDefault));
    NOTE(cudaMemcpy2D(block, bytes, other, 8, 8, 2, cudaMemcpyDefault));
    cudaGetLastError();
}

void rounded_block_has_its_own_size(void)
{
    char *other = (char *)device_words(PAGE);
    for (size_t i = 0; i < 4; i++) {
        size_t bytes = BASE + (i * 3 + 1) % 4 * STEP;
        char *block = (char *)allocate(bytes);
        note_limits(block, bytes, other);
        MUST(cudaFree(block));
        MUST(cudaMallocHost((void **)&block, bytes));
        note_limits(block, bytes, other);
        MUST(cudaFreeHost(block));
    }
}

void varying_pitched_blocks_have_their_own_pitch(void)
{
    for (size_t i = 0; i < 12; i++) {
        size_t width = 3000 + i * 5 % 12 * 97;
        size_t rows = 700 + i;
        size_t pitch = 0;
        size_t size = 0;
        void *block = NULL;
        MUST(cudaMallocPitch(&block, &pitch, width, rows));
        MUST(DRIVER(cuMemGetAddressRange)(NULL, &size, (CUdeviceptr)block));
        NOTE(pitch);
        NOTE(size);
        EXPECT_EQ(download((word *)((char *)block + pitch * (rows - 1))), 0);
        MUST(cudaMemset2D(block, pitch, 0xff, width, rows));
        MUST(cudaFree(block));
        MUST(cudaDeviceSynchronize());
    }
    CUdeviceptr block = 0;
    NOTE(DRIVER(cuMemAllocPitch)(&block, &(size_t){0}, 3000, 700, 3));
}

/* A program that then fills the card must fit as it did. */
void lasting_blocks_are_not_rounded(void)
{
    MUST(cudaFree(allocate(BASE)));
    int rounded = 0;
    for (size_t i = 1; i < 8; i++) {
        size_t words = (BASE + i * STEP) / sizeof(word);
        rounded += true_size(device_words(words)) > words * sizeof(word) + PADDING;
    }
    EXPECT(rounded <= 1);
}

void planned_blocks_take_no_more_than_before(void)
{
    const size_t bytes = (size_t)66 * MIB;
    MUST(cudaMemGetInfo(&(size_t){0}, &(size_t){0}));
    for (size_t i = 0; i < 6; i++)
        MUST(cudaFree(allocate(bytes - PAGE * (i % 2 + 1) / 4 + PAGE)));
    word *block = allocate(bytes);
    EXPECT_EQ(true_size(block), bytes);
    MUST(cudaFree(block));
}

void rounding_stays_within_the_cap(void)
{
    enum {
        CAP = 8 * MIB
    };
    size_t extra = 0;
    for (size_t i = 1; i < 10; i++) {
        word *temporary = allocate(BASE);
        MUST(cudaFree(temporary));
        size_t kept = true_size(temporary);
        EXPECT(extra + kept <= CAP + PADDING);
        size_t words = (BASE + i * STEP) / sizeof(word);
        extra += true_size(device_words(words)) - words * sizeof(word);
        EXPECT(extra <= CAP);
    }
}

/* On a device of 128 MiB. */
void one_freed_neighbour_costs_no_memory(void)
{
    MUST(cudaFree(allocate((size_t)72 * MIB)));
    MUST(cudaDeviceSynchronize());
    word *first = allocate((size_t)65 * MIB);
    word *second = allocate((size_t)60 * MIB);
    MUST(cudaFree(first));
    MUST(cudaFree(second));
}

static CUresult fill_words(void *dst, word value, size_t count)
{
    CUresult (*fill)(void *, const void *, size_t, size_t, CUstream) =
        (CUresult(*)(void *, const void *, size_t, size_t, CUstream))dlsym(RTLD_DEFAULT,
                                                                           "asyncfill_fill");
    EXPECT(fill);
    return fill(dst, &value, sizeof value, count, NULL);
}

static word *rounded_block(void)
{
    MUST(cudaFree(allocate(BASE + STEP)));
    MUST(cudaDeviceSynchronize());
    return allocate(BASE);
}

void typed_fill_stops_at_the_size_asked_for(void)
{
    word *block = rounded_block();
    EXPECT_EQ(fill_words(block, 7, BASE / sizeof(word) + 1), CUDA_ERROR_INVALID_VALUE);
    MUST(cudaFree(block));
}

/* A kernel's overrun is not caught. */
void overrun_leaves_nothing_for_the_next_owner(void)
{
    word *block = rounded_block();
    LAUNCH(store, NULL, .dst = block + BASE / sizeof(word), .value = 7);
    MUST(cudaFree(block));
    block = allocate(BASE + STEP);
    EXPECT_EQ(download(block + BASE / sizeof(word)), 0);
    MUST(cudaFree(block));
}
