/* The driver, by two ways. Each function ends the process if the driver fails. */
#ifndef BENCH_CALLS_CALLS_H
#define BENCH_CALLS_CALLS_H

#include <cuda.h>

/* cuda.h turns some of these names into versioned ones, in members and in strings alike. */
/* clang-format off */
#define GPU_FUNCTIONS(X)                                                                          \
    X(cuInit) X(cuDeviceGet) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuCtxSynchronize)   \
    X(cuModuleLoadData) X(cuModuleGetFunction) X(cuLaunchKernel)                                  \
    X(cuMemAlloc) X(cuMemGetAddressRange) X(cuMemcpyHtoD) X(cuMemsetD8) X(cuMemsetD32Async)       \
    X(cuStreamCreate) X(cuStreamSynchronize) X(cuStreamDestroy)                                   \
    X(cuEventCreate) X(cuEventRecord) X(cuEventSynchronize) X(cuEventDestroy)
/* clang-format on */

struct gpu {
#define MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    GPU_FUNCTIONS(MEMBER)
#undef MEMBER
};

/* The first leads through the preloaded library, if there is one, and the second past it. */
extern struct gpu hooked, direct;

#define MUST(call) gpu_must(call, #call)
void gpu_must(CUresult result, const char *what);

void gpu_start(void);
void gpu_join(void); /* in each further thread */
CUdeviceptr gpu_allocate(void);
CUstream gpu_stream(void);

/* An empty kernel that is handed `buffer`. */
void gpu_launch(const struct gpu *through, CUdeviceptr buffer, CUstream stream);

/* Has several threads make `count` launches each, and wait for them. Returns how many in all. */
size_t threads_launch(const struct gpu *through, size_t count);

#endif
