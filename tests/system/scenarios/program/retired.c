/* A retired library still dispatches some calls, though what it tracked has gone out of date. */
#include "scenario.h"

#include <dlfcn.h>

enum {
    SIZE = 2 * MIB, /* round, so that it is padded where allocations are */
    PITCH = 512,
    ODD = 257, /* bytes; from an aligned address, they end where a padding byte could */
    TAIL = 16,
    ONES = 0x01010101
};

/* As a module does that is imported late. A bare run finds nothing. */
static void look_up_the_api(void)
{
    (void)!dlsym(RTLD_DEFAULT, "asyncfill_stream_get");
}

static char *padded_block(void)
{
    return (char *)device_words(SIZE / sizeof(word));
}

static void copy_odd_bytes(void *dst, const void *src)
{
    MUST(cudaMemcpy(dst, src, ODD, cudaMemcpyDeviceToDevice));
}

static void copy_rows(void *dst, const void *src)
{
    MUST(cudaMemcpy2D(dst, PITCH, src, PITCH, PITCH, 2, cudaMemcpyDeviceToDevice));
}

static void copy_after_a_look_up(void *dst, const void *src)
{
    look_up_the_api();
    MUST(cudaMemcpy(dst, src, PITCH, cudaMemcpyDeviceToDevice));
}

/* The host cannot read the new block, which the driver tends to put where the pinned one was. */
static void expect_copy_from_a_reused_address(void (*copy)(void *, const void *))
{
    char *dst = padded_block();
    void *pinned = NULL;
    MUST(cudaMallocHost(&pinned, SIZE));
    share();
    MUST(cudaFreeHost(pinned));
    word *src = allocate(SIZE);
    EXPECT(src == pinned || !device_is_simulated());
    MUST(cudaMemset(src, 1, SIZE));
    copy(dst, src);
    EXPECT_EQ(download((word *)dst), ONES);
    MUST(cudaFree(src));
}

void odd_copy_reads_device_memory_that_was_pinned(void)
{
    expect_copy_from_a_reused_address(copy_odd_bytes);
}

void row_copy_reads_device_memory_that_was_pinned(void)
{
    expect_copy_from_a_reused_address(copy_rows);
}

void copy_after_a_late_api_reads_device_memory_that_was_pinned(void)
{
    expect_copy_from_a_reused_address(copy_after_a_look_up);
}

/* The stream's only work is ahead of the gate, so nothing later may put it behind. */
static void expect_stream_stays_idle(void (*call)(void *, const void *))
{
    char *block = padded_block();
    cudaStream_t stream = blocking_stream();
    call(block, block + MIB); /* the first may load a kernel, which waits */
    MUST(cudaDeviceSynchronize());
    LAUNCH(store, stream, .dst = (word *)block, .value = 1);
    share();
    volatile word *gate = gate_close(NULL);
    call(block, block + MIB);
    expect_done(stream, gate);
}

void odd_copy_leaves_a_stream_idle_after_retiring(void)
{
    expect_stream_stays_idle(copy_odd_bytes);
}

void row_copy_leaves_a_stream_idle_after_retiring(void)
{
    expect_stream_stays_idle(copy_rows);
}

static void capture_nothing(void *dst, const void *src)
{
    (void)dst;
    (void)src;
    static cudaStream_t stream;
    if (!stream)
        stream = non_blocking_stream();
    cudaGraph_t graph = NULL;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphDestroy(graph));
}

void capture_leaves_a_stream_idle_after_retiring(void)
{
    expect_stream_stays_idle(capture_nothing);
}

/* The free stands for one made through the private table. */
void padding_ends_with_a_free_round_the_hooks_after_retiring(void)
{
    enum {
        SMALL = 4096
    };
    const void *table = NULL;
    word *x = allocate(SMALL);
    share();
    MUST(DRIVER(cuGetExportTable)(&table, &(CUuuid){{1}}));
    MUST(UNHOOKED(cuMemFree)((CUdeviceptr)x));
    word *longer = allocate(SMALL + 512);
    EXPECT(longer == x);
    MUST(cudaMemset(longer, 0, SMALL + 1));
}

/* Loads a module, launches its kernel once and unloads it. The simulated driver goes by name. */
static void run_in_a_new_module(const char *name, void **parameters, cudaStream_t stream)
{
    static const char image[] =
        ".version 7.0\n.target sm_52\n.address_size 64\n"
        ".visible .entry spread_nothing(.param .u64 a, .param .u64 b, .param .u64 c,\n"
        "                               .param .u32 d, .param .u32 e) { ret; }\n"
        ".visible .entry packed_nothing(.param .align 8 .b8 a[32]) { ret; }\n";
    CUmodule module = NULL;
    CUfunction function = NULL;
    MUST(DRIVER(cuModuleLoadData)(&module, image));
    MUST(DRIVER(cuModuleGetFunction)(&function, module, name));
    MUST(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
    MUST(cudaStreamSynchronize(stream));
    share();
    MUST(DRIVER(cuModuleUnload)(module));
}

/* The second kernel may get the first one's handle. No pointer follows its one parameter. */
void launch_after_a_late_api_has_its_own_parameters(void)
{
    cudaStream_t stream = blocking_stream();
    struct kernel_args a = {0};
    run_in_a_new_module("spread_nothing",
                        (void *[]){&a.dst, &a.src, &a.value, &a.delay_us, &a.count}, stream);
    look_up_the_api();
    run_in_a_new_module("packed_nothing", (void *[]){&a, (void *)8}, stream);
}

void padding_is_hidden_from_every_kind_of_call_after_retiring(void)
{
    char *x = padded_block();
    CUdeviceptr begin = (CUdeviceptr)x;
    CUdeviceptr tail = begin + SIZE - TAIL;
    CUcontext context = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&context));
    share();
    EXPECT_EQ(DRIVER(cuMemsetD16)(tail, 0, TAIL / 2 + 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(DRIVER(cuMemsetD32)(tail, 0, TAIL / 4 + 1), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(DRIVER(cuMemsetD8Async)(tail, 0, TAIL + 1, NULL), CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(DRIVER(cuMemcpyPeer)(tail, context, begin, context, TAIL + 1),
              CUDA_ERROR_INVALID_VALUE);
    EXPECT_EQ(DRIVER(cuMemcpyPeer)(begin, context, tail, context, TAIL + 1),
              CUDA_ERROR_INVALID_VALUE);

    size_t size = 0;
    CUpointer_attribute name = CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    MUST(DRIVER(cuPointerGetAttribute)(&size, name, tail));
    EXPECT_EQ(size, SIZE);
    MUST(DRIVER(cuPointerGetAttributes)(1, &name, (void *[]){&size}, tail));
    EXPECT_EQ(size, SIZE);
    CUdeviceptr base = 0;
    EXPECT(DRIVER(cuMemGetAddressRange)(&base, NULL, begin + SIZE) || base != begin);
}

/* Each longer block tends to get the address of the padded one that was freed before it. */
void padding_ends_with_its_block_after_retiring(void)
{
    enum {
        SMALL = 4096
    };
    word *blocks[] = {allocate(SMALL), allocate(SMALL)};
    share();
    for (int in_order = 0; in_order < 2; in_order++) {
        MUST(in_order ? cudaFreeAsync(blocks[1], NULL) : cudaFree(blocks[0]));
        MUST(cudaDeviceSynchronize());
        blocks[in_order] = allocate(SMALL + 512);
        MUST(cudaMemset(blocks[in_order], 0, SMALL + 1));
    }
    MUST(cudaFree(blocks[0]));
    MUST(cudaFree(blocks[1]));
}

/* No upload gains, so launches go from read to unread and back. */
void upload_waits_for_pinned_writes_through_a_back_off(void)
{
    enum {
        ROUNDS = 600
    };
    word *x = device_words(1);
    word *pinned = pinned_words(1);
    cudaStream_t streams[] = {NULL, blocking_stream()};
    for (word round = 1; round <= ROUNDS; round++) {
        LAUNCH(store, streams[round % 2], .dst = pinned, .value = round, .delay_us = 200);
        upload(x, round);
        EXPECT_EQ(*(volatile word *)pinned, round);
    }
}
