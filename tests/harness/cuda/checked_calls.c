#include "harness/cuda/checked_calls.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void expect_failed(uint64_t actual, uint64_t expected, const char *text, const char *file, int line)
{
    const char *slash = strrchr(file, '/');
    fprintf(stderr, "%s:%d: %s is %" PRIu64 " (%#" PRIx64 "), not %" PRIu64 " (%#" PRIx64 ")\n",
            slash ? slash + 1 : file, line, text, actual, actual, expected, expected);
    fflush(stdout);
    _exit(1); /* exit handlers could wait for a kernel that was never released */
}

void print_note(int64_t value, const char *text)
{
    printf("%s = %" PRId64 "\n", text, value);
}

void *driver_symbol(const char *symbol)
{
    /* Opened once, by load_kernels if not before: a dlopen pays the debt under test. */
    static void *_Atomic driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_NOW);
    EXPECT(driver);
    return dlsym(driver, symbol);
}

static _Atomic uint64_t launches;

uint64_t launches_made(void)
{
    return launches;
}

cudaError_t launch_shaped(enum test_kernel kernel, bool packed, dim3 grid, unsigned threads,
                          size_t shared, cudaStream_t stream, struct kernel_args arguments)
{
    /* Relaxed, so that it hides no race from ThreadSanitizer. */
    atomic_fetch_add_explicit(&launches, 1, memory_order_relaxed);
    if (arguments.count == 0)
        arguments.count = 1;
    void *whole[] = {&arguments};
    void *spread[] = {&arguments.dst, &arguments.src, &arguments.value, &arguments.delay_us,
                      &arguments.count};
    return cudaLaunchKernel(kernel_stub(kernel, packed), grid, (dim3){threads, 1, 1},
                            packed ? whole : spread, shared, stream);
}

cudaError_t launch_grid(enum test_kernel kernel, bool packed, unsigned blocks, unsigned threads,
                        cudaStream_t stream, struct kernel_args arguments)
{
    return launch_shaped(kernel, packed, (dim3){blocks, 1, 1}, threads, 0, stream, arguments);
}

cudaError_t launch_kernel(enum test_kernel kernel, bool packed, cudaStream_t stream,
                          struct kernel_args arguments)
{
    return launch_grid(kernel, packed, 1, 1, stream, arguments);
}

void load_kernels(void)
{
    struct cudaFuncAttributes attributes;
    for (enum test_kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        MUST(cudaFuncGetAttributes(&attributes, kernel_stub(kernel, false)));
        MUST(cudaFuncGetAttributes(&attributes, kernel_stub(kernel, true)));
    }
    void *address = NULL;
    MUST(cudaGetSymbolAddress(&address, symbol_stub(SYMBOL_VARIABLE)));
    MUST(cudaGetSymbolAddress(&address, symbol_stub(SYMBOL_CONSTANT)));
    EXPECT(driver_symbol("cuInit"));
}

void upload(word *dst, word value)
{
    MUST(cudaMemcpy(dst, &value, sizeof value, cudaMemcpyHostToDevice));
}

word download(const word *src)
{
    word value = 0;
    MUST(cudaMemcpy(&value, src, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}
