/* A few kernels, written once and built two ways: by nvcc for a GPU (kernels.cu), and as host
 * functions for the simulated driver (kernels_sim.c). All else in a test program is the same object
 * code on both. */
#ifndef TESTS_HARNESS_CUDA_KERNELS_H
#define TESTS_HARNESS_CUDA_KERNELS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t word;

enum {
    VARIABLE_WORDS = 16,
    /* A kernel that polls gives up after this long, so that no test can hang a GPU. */
    POLL_LIMIT_MS = 4000
};

enum test_kernel {
#define KERNEL(name) KERNEL_##name,
#include "harness/cuda/kernels.def"
#undef KERNEL
    KERNEL_COUNT
};

/* Every kernel takes these, as five parameters or, in its packed form, as one struct. */
struct kernel_args {
    word *dst;
    const word *src;
    uint64_t value;
    uint32_t delay_us; /* spent before the body starts */
    uint32_t count;    /* of words; 0 means 1 */
};

/* What a kernel makes of its grid, its block's width and its dynamic shared memory. */
#define SHAPE_SUM(x, y, z, threads, shared) \
    ((x) + 5 * (y) + 25 * (z) + 125 * (threads) + 7 * (shared))

enum test_symbol {
    SYMBOL_VARIABLE, /* __device__, VARIABLE_WORDS long */
    SYMBOL_CONSTANT  /* __constant__, VARIABLE_WORDS long */
};

/* Does what nvcc's start-up code does. Makes no CUDA call. */
void kernels_register(void);

/* What cudaLaunchKernel and cudaMemcpyToSymbol take. */
const void *kernel_stub(enum test_kernel kernel, bool packed);
const void *symbol_stub(enum test_symbol symbol);

/* The __managed__ variable; NULL unless built with WITH_MANAGED_VARIABLE. */
word *managed_variable(void);

/* The simulated device runs work late however little there is, so it needs none to be long. */
bool device_is_simulated(void);

/* Gives the device a moment to run what it can, through no CUDA call. */
void let_time_pass(void);

/* Returns once a call of another thread has begun to wait, since held_calls() gave `before`. A real
 * driver does not tell, so there it allows ample time. */
uint64_t held_calls(void);
void await_held_call(uint64_t before);

#ifdef __cplusplus
}
#endif

#endif
