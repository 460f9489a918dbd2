/* Kept blocks go back to the driver whenever the program could tell that they had not. */
#include "scenario.h"

static size_t free_memory(void)
{
    size_t available = 0;
    size_t total = 0;
    MUST(cudaMemGetInfo(&available, &total));
    return available;
}

/* Leaves a kept block, and too little free memory for another like it. */
static word *fill_the_device(size_t kept)
{
    free_memory();
    word *block = allocate(kept);
    word *rest = allocate(free_memory() - kept / 8);
    slow_work(NULL);
    MUST(cudaFree(block));
    return rest;
}

/* 40 MiB, unless the device is large enough to keep more than it takes to run a context. */
static size_t large_block(void)
{
    return (size_t)(free_memory() >> 30 > 8 ? 256 : 40) * MIB;
}

void hopeless_allocation_waits_for_nothing(void)
{
    cudaStream_t apart = non_blocking_stream();
    MUST(cudaFree(allocate((size_t)4 * MIB)));
    volatile word *gate = gate_close(apart);
    void *memory = NULL;
    EXPECT_EQ(cudaMalloc(&memory, (size_t)1 << 44), cudaErrorMemoryAllocation);
    cudaGetLastError();
    gate_open(gate);
}

void allocation_takes_kept_memory_back(void)
{
    size_t size = large_block();
    cudaStream_t stream = blocking_stream();
    word *rest = fill_the_device(size);
    volatile word *gate = gate_close(stream);
    word *block = allocate(size - (size_t)2 * MIB);
    gate_open(gate);
    MUST(cudaFree(block));
    MUST(cudaFree(rest));
}

void pool_takes_kept_memory_back(void)
{
    size_t size = large_block();
    word *rest = fill_the_device(size);
    void *memory = NULL;
    MUST(cudaMallocAsync(&memory, size / 2, NULL));
    MUST(cudaFreeAsync(memory, NULL));
    MUST(cudaFree(rest));
}

void device_heap_takes_kept_memory_back(void)
{
    size_t size = large_block();
    word *where = device_words(2);
    MUST(cudaDeviceSetLimit(cudaLimitMallocHeapSize, size / 2));
    word *rest = fill_the_device(size);
    LAUNCH(store, NULL, .dst = where);
    LAUNCH(take_from_heap, NULL, .dst = where);
    EXPECT(download(where) | download(where + 1));
    MUST(cudaFree(rest));
}

/* Their last user is still to run when they are asked for. */
void release_comes_after_the_last_use(void)
{
    word *seen = device_words(1);
    word *block = allocate((size_t)4 * MIB);
    LAUNCH(store, NULL, .dst = block, .value = 7);
    LAUNCH(add, NULL, .dst = seen, .src = block, SLOWLY);
    MUST(cudaFree(block));
    free_memory();
    EXPECT_EQ(download(seen), 7);
}

void kept_memory_counts_as_free(void)
{
    enum {
        BLOCKS = 200
    };
    word *blocks[BLOCKS];
    cudaStream_t apart = non_blocking_stream();
    for (size_t size = 700 << 10; size < (size_t)8 * MIB; size *= 4) {
        MUST(cudaFree(allocate(size)));
        size_t before = free_memory();
        for (size_t i = 0; i < (size_t)BLOCKS * (700 << 10) / size; i++)
            blocks[i] = allocate(size);
        for (size_t i = 0; i < (size_t)BLOCKS * (700 << 10) / size; i++)
            MUST(cudaFree(blocks[i]));
        volatile word *gate = gate_close(apart);
        EXPECT_EQ(free_memory(), before);
        gate_open(gate);
        MUST(cudaDeviceSynchronize());
    }
}

static CUresult give_to_call(int call, CUdeviceptr address, CUdeviceptr live)
{
    CUcontext context = NULL;
    CUgraph graph = NULL;
    CUgraphNode node = NULL;
    unsigned long long flags = 0;
    MUST(DRIVER(cuCtxGetCurrent)(&context));
    switch (call) {
    case 0:
        return DRIVER(cuMemGetAccess)(&flags, &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE},
                                      address);
    case 1:
        return DRIVER(cuMemcpyPeer)(live, context, address, context, sizeof(word));
    case 2:
        return DRIVER(cuMemcpyPeer)(address, context, live, context, sizeof(word));
    case 3:
        return DRIVER(cuStreamWriteValue32)(NULL, address, 1, 0);
    case 4:
        return DRIVER(cuStreamWaitValue32)(NULL, address, 0, CU_STREAM_WAIT_VALUE_GEQ);
    case 5:
        return DRIVER(cuMemHostUnregister)((void *)address);
    case 6:
        MUST(cudaGraphCreate(&graph, 0));
        return DRIVER(cuGraphAddMemsetNode)(
            &node, graph, NULL, 0, &(CUDA_MEMSET_NODE_PARAMS){address, 0, 0, sizeof(word), 1, 1},
            context);
    case 7:
        return DRIVER(cuMemFreeAsync)(address, NULL);
    default:
        return DRIVER(cuIpcGetMemHandle)(&(CUipcMemHandle){0}, address);
    }
}

void every_call_refuses_a_kept_block(void)
{
    word *live = device_words(1);
    for (int call = 0; call <= 8; call++) {
        MUST(cudaFree(allocate((size_t)4 * MIB))); /* a cache that is never used gives up */
        word *block = allocate((size_t)4 * MIB);
        MUST(cudaFree(block));
        CUresult result = give_to_call(call, (CUdeviceptr)block, (CUdeviceptr)live);
        EXPECT(result);
        NOTE(result);
        MUST(cudaDeviceSynchronize());
    }
}

/* Blocks that are zeroed and kept must sometimes last until the next round. */
static void cycle(size_t count, size_t bytes)
{
    enum {
        ROUNDS = 20,
        LEARNING = 10,
        BLOCKS_MOST = 300
    };
    word *blocks[BLOCKS_MOST];
    size_t kept = 0;
    size_t lasted = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < count; i++)
            blocks[i] = allocate(bytes);
        LAUNCH(store, NULL, .dst = blocks[0]);
        for (size_t i = 0; i < count; i++) {
            MUST(cudaFree(blocks[i]));
            kept += round >= LEARNING && true_size(blocks[i]);
        }
        for (size_t i = 0; i < count; i++)
            lasted += round >= LEARNING && true_size(blocks[i]);
    }
    size_t zeroed_for_nothing = lasted ? 0 : kept;
    EXPECT_EQ(zeroed_for_nothing, 0);
}

void more_bytes_than_the_cache_holds_are_not_zeroed_for_nothing(void)
{
    cycle(6, (size_t)2 * MIB);
}

void more_blocks_than_the_cache_holds_are_not_zeroed_for_nothing(void)
{
    cycle(300, 4096);
}

/* A program may log its memory as it starts. */
void early_questions_do_not_end_keeping(void)
{
    for (int i = 0; i < 4; i++) {
        MUST(cudaFree(allocate((size_t)2 * MIB)));
        MUST(cudaMemGetInfo(&(size_t){0}, &(size_t){0}));
    }
    word *block = NULL;
    for (int i = 0; i < 5000; i++)
        MUST(cudaFree(block = allocate((size_t)2 * MIB)));
    EXPECT(true_size(block));
}

void stale_blocks_make_room(void)
{
    word *blocks[4];
    for (int i = 0; i < 4; i++)
        blocks[i] = allocate((size_t)2 * MIB);
    for (int i = 0; i < 4; i++)
        MUST(cudaFree(blocks[i]));
    word *block = NULL;
    for (int i = 0; i < 6; i++)
        MUST(cudaFree(block = allocate((size_t)6 * MIB)));
    EXPECT(true_size(block) >= (size_t)6 * MIB);
}
