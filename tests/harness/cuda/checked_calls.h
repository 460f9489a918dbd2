/* What small CUDA test programs share: checks, launches, and things that are released for them. */
#ifndef TESTS_HARNESS_CUDA_CHECKED_CALLS_H
#define TESTS_HARNESS_CUDA_CHECKED_CALLS_H

#include "harness/cuda/kernels.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stddef.h>

/* ---- Checks. A failure prints its place to stderr and ends the process with status 1. ---- */

#define EXPECT_EQ(actual, expected) \
    expect_equal((uint64_t)(actual), (uint64_t)(expected), #actual, __FILE__, __LINE__)
#define EXPECT(condition) expect_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define MUST(call) expect_equal((uint64_t)(call), 0, #call, __FILE__, __LINE__)

/* Prints a result that is up to the driver. Suites compare stdout with that of a bare run. */
#define NOTE(value) print_note((int64_t)(value), #value)

_Noreturn void expect_failed(uint64_t actual, uint64_t expected, const char *text, const char *file,
                             int line);
void print_note(int64_t value, const char *text);

static inline void expect_equal(uint64_t actual, uint64_t expected, const char *text,
                                const char *file, int line)
{
    if (actual != expected)
        expect_failed(actual, expected, text, file, line);
}

/* ---- The driver, as a program that opens it would reach it ---- */

/* The name expands as cuda.h says, to the _v2 or _ptds form. */
#define DRIVER(name) DRIVER_AS(name, STRINGIFY(name))
#define DRIVER_AS(name, symbol) ((__typeof__(&(name)))driver_symbol(symbol))
#define STRINGIFY(name) #name

/* NULL if the driver lacks it. */
void *driver_symbol(const char *symbol);

/* ---- Kernels ---- */

enum {
    SLOW_US = 5000
};

/* LAUNCH(store, stream, .dst = x, .value = 1, SLOWLY) */
#define LAUNCH(name, stream, ...) \
    MUST(launch_kernel(KERNEL_##name, false, stream, (struct kernel_args){__VA_ARGS__}))
#define SLOWLY .delay_us = SLOW_US

cudaError_t launch_kernel(enum test_kernel kernel, bool packed, cudaStream_t stream,
                          struct kernel_args arguments);
cudaError_t launch_grid(enum test_kernel kernel, bool packed, unsigned blocks, unsigned threads,
                        cudaStream_t stream, struct kernel_args arguments);
cudaError_t launch_shaped(enum test_kernel kernel, bool packed, dim3 grid, unsigned threads,
                          size_t shared, cudaStream_t stream, struct kernel_args arguments);
uint64_t launches_made(void); /* through these, on all threads */

/* Loads every kernel and variable into the current context. Left to the first launch, a load would
 * wait for running kernels. */
void load_kernels(void);

/* ---- Things that live until release_resources. Memory starts as zeros, after a full wait. ---- */

word *device_words(size_t count);
word *pinned_words(size_t count);
word *registered_words(size_t count);
word *managed_words(size_t count);
word *pageable_words(size_t count);
cudaStream_t blocking_stream(void);
cudaStream_t non_blocking_stream(void);
cudaEvent_t new_event(unsigned flags);

/* Ends the capture in `stream`. */
cudaGraphExec_t captured_graph(cudaStream_t stream);

/* Waits for the device, then releases all of the above. */
void release_resources(void);

/* Forgets them instead, for a context that has faulted or is about to be reset. */
void abandon_resources(void);

/* ---- Blocking copies of one word ---- */

void upload(word *dst, word value);
word download(const word *src);

#endif
