/* Linked with the driver and with the lookalike. */
#include "libraries.h"

#include <cuda.h>
#include <dlfcn.h>

void *plugin_find(const char *name)
{
    void *volatile found = dlsym(RTLD_DEFAULT, name); /* a tail call would change the caller */
    return found;
}

void *plugin_find_next(const char *name)
{
    void *volatile found = dlsym(RTLD_NEXT, name);
    return found;
}

void *plugin_open(void)
{
    void *volatile opened = dlopen("libhook_private.so", RTLD_NOW);
    return opened;
}

int plugin_call(void)
{
    CUresult result = cuStreamQuery(NULL);
    return result == CUDA_ERROR_NOT_READY ? 0 : (int)result;
}
