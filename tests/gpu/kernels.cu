/* The test kernels on a GPU. */
#include "harness/cuda/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__device__ word variable[VARIABLE_WORDS];
__constant__ word constant[VARIABLE_WORDS];

#ifdef WITH_MANAGED_VARIABLE
__managed__ word managed;
#define MANAGED (&managed)
#else
#define MANAGED ((word *)0)
#endif

static __device__ word dynamic_shared_bytes()
{
    word bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    return bytes;
}

#define BODY(name) static __device__ bool body_##name(struct kernel_args a)
#define WORDS(address, count) ((volatile word *)(address))
#define VARIABLE ((volatile word *)variable)
#define CONSTANT constant
#define TEXEL(texture) tex1Dfetch<word>(texture, 0)
#define TENSOR_WORD(map) (__trap(), 0)
#define MALLOC(size) malloc(size)
#define SHAPE SHAPE_SUM(gridDim.x, gridDim.y, gridDim.z, blockDim.x, dynamic_shared_bytes())
#define IS_FIRST_BLOCK (!blockIdx.x && !blockIdx.y && !blockIdx.z)
#include "harness/cuda/kernel_bodies.h"

static __device__ uint64_t now_us()
{
    uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds / 1000;
}

static __device__ void delay(uint32_t microseconds)
{
#if __CUDA_ARCH__ >= 900
    /* Lets a dependent launch start now, so that one which does not wait for us is caught. */
    asm volatile("griddepcontrol.launch_dependents;");
#endif
    for (uint64_t start = now_us(); now_us() - start < microseconds;)
        __nanosleep(200);
}

/* A block's other threads only take up room. */
template <bool body(struct kernel_args)> static __device__ void run(struct kernel_args a)
{
    if (threadIdx.x == 0) {
        if (a.delay_us)
            delay(a.delay_us);
        for (uint64_t start = now_us(); !body(a) && now_us() - start < POLL_LIMIT_MS * 1000;)
            __nanosleep(1000);
    }
    __syncthreads();
}

#define KERNEL(name)                                                                             \
    __global__ void spread_##name(word *dst, const word *src, uint64_t value, uint32_t delay_us, \
                                  uint32_t count)                                                \
    {                                                                                            \
        run<body_##name>({dst, src, value, delay_us, count});                                    \
    }                                                                                            \
    __global__ void packed_##name(struct kernel_args a)                                          \
    {                                                                                            \
        run<body_##name>(a);                                                                     \
    }
#include "harness/cuda/kernels.def"
#undef KERNEL

void kernels_register(void)
{
}

const void *kernel_stub(enum test_kernel kernel, bool packed)
{
    static const void *const stubs[][2] = {
#define KERNEL(name) {(const void *)spread_##name, (const void *)packed_##name},
#include "harness/cuda/kernels.def"
#undef KERNEL
    };
    return stubs[kernel][packed];
}

const void *symbol_stub(enum test_symbol symbol)
{
    return symbol == SYMBOL_VARIABLE ? (const void *)variable : (const void *)constant;
}

word *managed_variable(void)
{
    return MANAGED;
}

bool device_is_simulated(void)
{
    return false;
}

void let_time_pass(void)
{
    usleep(1000);
}

uint64_t held_calls(void)
{
    return 0;
}

void await_held_call(uint64_t)
{
    usleep(100000);
}
