#include "runtime.h"

#include <string.h>

enum {
    PITCH_ELEMENT = 4
};

static CUresult allocate_nothing(void **pointer)
{
    if (!pointer)
        return CUDA_ERROR_INVALID_VALUE;
    *pointer = NULL;
    return CUDA_SUCCESS;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    return IN_CONTEXT(size ? DRIVER.mem_alloc((CUdeviceptr *)pointer, size)
                           : allocate_nothing(pointer));
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    return IN_CONTEXT(
        DRIVER.mem_alloc_pitch((CUdeviceptr *)pointer, pitch, width, height, PITCH_ELEMENT));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    *box = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&box->ptr, &box->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaMallocManaged(void **pointer, size_t size, unsigned flags)
{
    return IN_CONTEXT(size ? DRIVER.mem_alloc_managed((CUdeviceptr *)pointer, size, flags)
                           : allocate_nothing(pointer));
}

cudaError_t cudaFree(void *pointer)
{
    return IN_CONTEXT(pointer ? DRIVER.mem_free((uintptr_t)pointer) : CUDA_SUCCESS);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned flags)
{
    return IN_CONTEXT(DRIVER.mem_host_alloc(pointer, size, flags));
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
    return IN_CONTEXT(DRIVER.mem_host_alloc(pointer, size, 0));
}

cudaError_t cudaFreeHost(void *pointer)
{
    return IN_CONTEXT(DRIVER.mem_free_host(pointer));
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned flags)
{
    return IN_CONTEXT(DRIVER.mem_host_register(pointer, size, flags));
}

cudaError_t cudaHostUnregister(void *pointer)
{
    return IN_CONTEXT(DRIVER.mem_host_unregister(pointer));
}

cudaError_t cudaHostGetDevicePointer(void **address, void *pointer, unsigned flags)
{
    return IN_CONTEXT(DRIVER.mem_host_get_device_pointer((CUdeviceptr *)address, pointer, flags));
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
    return IN_CONTEXT(DRIVER.mem_get_info(available, total));
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device)
{
    return STARTED(DRIVER.device_get_default_mem_pool(pool, device));
}

cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return STARTED(DRIVER.mem_pool_get_attribute(pool, (CUmemPool_attribute)attribute, value));
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
{
    return STARTED(DRIVER.mem_pool_set_attribute(pool, (CUmemPool_attribute)attribute, value));
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t least)
{
    return STARTED(DRIVER.mem_pool_trim_to(pool, least));
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *answer, const void *pointer)
{
    unsigned type = 0;
    unsigned managed = 0;
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&type, &managed, &answer->device, &answer->devicePointer,
                      &answer->hostPointer};
    cudaError_t error = IN_CONTEXT(DRIVER.pointer_get_attributes(
        sizeof asked / sizeof *asked, asked, values, (uintptr_t)pointer));
    answer->type = managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    return error;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *pointer)
{
    return IN_CONTEXT(DRIVER.ipc_get_mem_handle((CUipcMemHandle *)handle, (uintptr_t)pointer));
}

cudaError_t cudaIpcOpenMemHandle(void **pointer, cudaIpcMemHandle_t handle, unsigned flags)
{
    CUipcMemHandle same;
    memcpy(&same, &handle, sizeof same);
    return IN_CONTEXT(DRIVER.ipc_open_mem_handle((CUdeviceptr *)pointer, same, flags));
}

cudaError_t cudaIpcCloseMemHandle(void *pointer)
{
    return IN_CONTEXT(DRIVER.ipc_close_mem_handle((uintptr_t)pointer));
}

cudaError_t cudaMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    CUcontext to_context = NULL;
    CUcontext from_context = NULL;
    cudaError_t error = IN_CONTEXT(runtime_primary(to_device, &to_context));
    error = AFTER(error, runtime_primary(from_device, &from_context));
    return AFTER(
        error, DRIVER.memcpy_peer((uintptr_t)to, to_context, (uintptr_t)from, from_context, size));
}
