/* Another tool's preload, which counts launches and passes them on. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>

static int launches;

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream,
                        void **parameters, void **extra)
{
    __typeof__(cuLaunchKernel) *next = (__typeof__(next))dlsym(RTLD_NEXT, "cuLaunchKernel");
    launches++;
    return next(function, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra);
}

/* Tools look up what they need on first use, inside the program's call. */
CUresult cuInit(unsigned flags)
{
    __typeof__(cuInit) *next = (__typeof__(next))dlsym(RTLD_NEXT, "cuInit");
    return dlsym(RTLD_NEXT, "cuStreamSynchronize") ? next(flags) : CUDA_ERROR_NOT_FOUND;
}

__attribute__((destructor)) static void report(void)
{
    printf("interposed=%d\n", launches);
}
