/* Freed pinned blocks are kept and reused, and the program cannot tell. */
#include "scenario.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BYTES = 40000
};

static word *pin(size_t bytes, unsigned flags)
{
    void *memory = NULL;
    MUST(cudaHostAlloc(&memory, bytes, flags));
    return memory;
}

void pinned_temporaries_do_not_mix(void)
{
    word *x = device_words(BYTES);
    cudaStream_t streams[] = {NULL, blocking_stream(), non_blocking_stream()};
    for (word i = 0; i < 9; i++) {
        word *staging = pin(BYTES - i * 8, 0);
        *staging = i + 1;
        slow_work(streams[i % 3]);
        MUST(cudaMemcpyAsync(x + (size_t)i * 2048, staging, 8192, cudaMemcpyHostToDevice,
                             streams[i % 3]));
        MUST(cudaFreeHost(staging));
    }
    for (word i = 0; i < 9; i++)
        EXPECT_EQ(download(x + (size_t)i * 2048), i + 1);
}

void pinned_free_waits(void)
{
    word *block = pin(BYTES, 0);
    const volatile word *earlier_work_done = slow_work(non_blocking_stream());
    MUST(cudaFreeHost(block));
    EXPECT(*earlier_work_done);
}

/* Any context may be using it, and only the driver knows which it waits for. */
void pinned_block_is_really_freed_beside_a_busy_context(void)
{
    word *block = pin((size_t)2 * MIB, cudaHostAllocPortable);
    work_in_another_context();
    MUST(cudaFreeHost(block));
    EXPECT_EQ(true_size(block), 0);
}

void reused_pinned_block_is_zero(void)
{
    word *block = pin(BYTES, 0);
    memset(block, 0xff, BYTES);
    MUST(cudaFreeHost(block));
    word *again = pin(BYTES, 0);
    EXPECT(again == block);
    EXPECT_EQ(again[0] | again[BYTES / sizeof(word) - 1], 0);
    MUST(cudaFreeHost(again));
}

void reused_pinned_block_has_its_flags(void)
{
    static const unsigned kinds[] = {0, cudaHostAllocWriteCombined, cudaHostAllocPortable, 0};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        word *block = pin(BYTES, kinds[i]);
        unsigned flags = 0;
        MUST(DRIVER(cuMemHostGetFlags)(&flags, block));
        NOTE(flags);
        MUST(cudaFreeHost(block));
    }
}

void kept_pinned_block_looks_freed(void)
{
    word *block = pin((size_t)4 * MIB, 0);
    MUST(cudaFreeHost(block));
    struct cudaPointerAttributes attributes = {0};
    NOTE(cudaPointerGetAttributes(&attributes, block + 1));
    NOTE(attributes.type);
    NOTE(cudaFreeHost(block));
    NOTE(cudaFree(block));
    NOTE(DRIVER(cuMemHostGetFlags)(&(unsigned){0}, block));
    MUST(cudaFreeHost(block = pin((size_t)4 * MIB, 0)));
    NOTE(cudaHostGetDevicePointer(&(void *){NULL}, block, 0));
    NOTE(cudaHostUnregister(pinned_words(1)));
    cudaGetLastError();
}

void kept_pinned_blocks_stay_within_their_cap(void)
{
    enum {
        BLOCKS = 6,
        CAP = 5 * MIB
    };
    word *blocks[BLOCKS];
    size_t held = 0;
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = pin((size_t)2 * MIB, 0);
    for (int freed = 0; freed < BLOCKS; freed++, held = 0) {
        MUST(cudaFreeHost(blocks[freed]));
        for (int i = 0; i <= freed; i++)
            held += true_size(blocks[i]);
        EXPECT(held <= CAP);
    }
}

void kept_pinned_block_holds_up_no_call(void)
{
    MUST(cudaFreeHost(pin(BYTES, 0)));
    volatile word *gate = gate_close(non_blocking_stream());
    MUST(cudaMemGetInfo(&(size_t){0}, &(size_t){0}));
    gate_open(gate);
}

void refused_pinned_allocation_does_not_wait(void)
{
    void *block = NULL;
    cudaStream_t stream = non_blocking_stream();
    MUST(cudaMallocHost(&block, MIB));
    MUST(cudaFreeHost(block));
    volatile word *gate = gate_close(stream);
    EXPECT_EQ(cudaMallocHost(&block, (size_t)1 << 50), cudaErrorMemoryAllocation);
    cudaGetLastError();
    gate_open(gate);
}

void pinned_block_forgets_its_protection(void)
{
    void *block = NULL;
    MUST(cudaMallocHost(&block, (size_t)2 * MIB));
    MUST(mprotect(block, (size_t)2 * MIB, PROT_READ));
    MUST(cudaFreeHost(block));
    MUST(cudaMallocHost(&block, (size_t)2 * MIB));
    *(volatile word *)block = 1;
    MUST(cudaFreeHost(block));
}

void pinned_block_forgets_its_advice(void)
{
    void *block = NULL;
    MUST(cudaMallocHost(&block, (size_t)2 * MIB));
    MUST(madvise(block, (size_t)2 * MIB, MADV_DONTFORK));
    MUST(cudaFreeHost(block));
    MUST(cudaMallocHost(&block, (size_t)2 * MIB));
    *(word *)block = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(*(volatile word *)block != 1);
    expect_clean_exit(child);
    MUST(cudaFreeHost(block));
}

void pinned_block_that_a_child_shares_is_really_freed(void)
{
    word *block = pin((size_t)2 * MIB, 0);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    EXPECT_EQ(waitpid(child, NULL, 0), child);
    MUST(cudaFreeHost(block));
    EXPECT_EQ(true_size(block), 0);
}

void kept_pinned_block_stays_hidden_after_the_end_of_rewriting(void)
{
    void *block = NULL;
    struct cudaPointerAttributes attributes = {0};
    MUST(cudaMallocHost(&block, (size_t)4 * MIB));
    MUST(cudaFreeHost(block));
    share();
    MUST(cudaDeviceSynchronize());
    MUST(cudaPointerGetAttributes(&attributes, block));
    EXPECT_EQ(attributes.type, cudaMemoryTypeUnregistered);
}

void pinned_free_waits_for_no_other_device(void)
{
    void *block = NULL;
    MUST(cudaMallocHost(&block, BYTES));
    MUST(cudaSetDevice(1));
    load_kernels();
    volatile word *gate = gate_close(NULL);
    MUST(cudaSetDevice(0));
    MUST(cudaFreeHost(block));
    gate_open(gate);
}
