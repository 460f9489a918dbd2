/* An invalid call gets the driver's own error, at once, and writes nothing. */
#include "scenario.h"

enum {
    /* A whole large page, so that its end is the end of what the driver has mapped. */
    SIZE = 2 * MIB,
    LAST = SIZE / sizeof(word) - 1
};

static void expect_untouched(const word *x)
{
    cudaGetLastError();
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(download(x), 0);
    EXPECT_EQ(download(x + LAST), 0);
}

void invalid_uploads_fail_as_before(void)
{
    word *x = device_words(SIZE / sizeof(word));
    word source[32] = {7, 7, 7};
    slow_work(NULL);
    upload(x + 1, 1);
    NOTE(cudaMemcpy(NULL, source, 4, cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy(x, NULL, 4, cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy(x, source, 0, cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy(x + LAST, source, 8, cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy(x + LAST, source, 8, cudaMemcpyDefault));
    NOTE(DRIVER(cuMemcpyHtoD)(64, source, 4));
    NOTE(cudaMemcpyToSymbol(symbol_stub(SYMBOL_VARIABLE), source, sizeof source, 0,
                            cudaMemcpyHostToDevice));
    NOTE(cudaMemcpy(source, x + LAST, 8, cudaMemcpyDeviceToHost));
    EXPECT_EQ(source[0], 7);
    expect_untouched(x);
}

void invalid_memsets_fail_as_before(void)
{
    word *x = device_words(SIZE / sizeof(word));
    CUdeviceptr address = (CUdeviceptr)x;
    slow_work(blocking_stream());
    NOTE(cudaMemset(NULL, 1, 4));
    NOTE(cudaMemset(x, 1, 0));
    NOTE(cudaMemset(x, 1, SIZE + 1));
    NOTE(cudaMemset(x + LAST, 1, 8));
    NOTE(cudaMemset2D(x, 512, 1, 16, SIZE / 512 + 1));
    NOTE(cudaMemset2D(x, 8, 1, 16, 4096));
    NOTE(cudaMemset2D(x, 512, 1, 0, 4096));
    NOTE(DRIVER(cuMemsetD16)(address + 1, 1, 4));
    NOTE(DRIVER(cuMemsetD32)(address + 2, 1, 4));
    NOTE(DRIVER(cuMemsetD2D32)(address + 2, 512, 1, 4, 2048));
    NOTE(DRIVER(cuMemsetD2D32)(address + 4, 510, 1, 4, 2048));
    NOTE(DRIVER(cuMemsetD2D16)(address + 4, 511, 1, 4, 2048));
    expect_untouched(x);
}

void invalid_frees_fail_as_before(void)
{
    word *x = device_words(SIZE / sizeof(word));
    word local = 0;
    slow_work(NULL);
    NOTE(cudaFree(x + 64));
    NOTE(cudaFree(&local));
    NOTE(cudaFree(NULL));
    CUdeviceptr address = 0;
    NOTE(DRIVER(cuMemAlloc)(&address, 0));
    MUST(cudaFree(allocate(4096)));
    NOTE(DRIVER(cuMemAlloc)(NULL, 4096));
    expect_untouched(x);
}

void calls_without_a_context_fail_as_before(void)
{
    word *x = device_words(SIZE / sizeof(word));
    MUST(cudaFree(allocate(4096)));
    MUST(cudaDeviceSynchronize());
    CUcontext context = NULL;
    CUdeviceptr address = 0;
    MUST(DRIVER(cuCtxPopCurrent)(&context));
    NOTE(DRIVER(cuMemcpyHtoD)((CUdeviceptr)x, &(word){7}, sizeof(word)));
    NOTE(DRIVER(cuMemsetD32)((CUdeviceptr)x, 7, 1));
    NOTE(DRIVER(cuMemAlloc)(&address, 4096));
    NOTE(DRIVER(cuStreamSynchronize)(NULL));
    MUST(DRIVER(cuCtxPushCurrent)(context));
    NOTE(download(x));
}

/* With any error that stays, the calls that need no driver otherwise return it too. */
void sticky_error_reaches_every_call(void)
{
    word *x = device_words(1);
    MUST(cudaFree(allocate(MIB)));
    MUST(cudaDeviceSynchronize());
    LAUNCH(store, NULL, .dst = NULL);
    cudaError_t error = cudaDeviceSynchronize();
    EXPECT(error);
    void *memory = NULL;
    EXPECT_EQ(cudaMalloc(&memory, MIB), error);
    EXPECT_EQ(cudaMemset(x, 0, sizeof(word)), error);
    abandon_resources();
}
