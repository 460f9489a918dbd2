#include "api.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Like the real driver, it is gone for exit handlers that were registered before cuInit. */
static void shut_down(void)
{
    model_lock();
    model.shut_down = true;
    model_unlock();
}

CUresult driver_init(unsigned flags)
{
    if (flags)
        return CUDA_ERROR_INVALID_VALUE;
    if (model.forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (model.shut_down)
        return CUDA_ERROR_DEINITIALIZED;
    if (!model.settings[SIM_DEVICES])
        return CUDA_ERROR_NO_DEVICE;
    if (!model.initialised)
        atexit(shut_down);
    model.initialised = true;
    return CUDA_SUCCESS;
}

CUresult device_check(CUdevice device)
{
    return (uint64_t)device < model.settings[SIM_DEVICES] ? CUDA_SUCCESS
                                                          : CUDA_ERROR_INVALID_DEVICE;
}

CUresult device_get(CUdevice *device, int ordinal)
{
    TRY(device_check(ordinal));
    return ANSWER(device, ordinal);
}

CUresult device_name(char *name, int size, CUdevice device)
{
    TRY(device_check(device));
    if (!name || size <= 0)
        return CUDA_ERROR_INVALID_VALUE;
    snprintf(name, (size_t)size, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult device_memory(size_t *bytes, CUdevice device)
{
    TRY(device_check(device));
    return ANSWER(bytes, model.settings[SIM_CAPACITY]);
}

static int attribute_value(CUdevice_attribute attribute)
{
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return (int)model.settings[SIM_SMS];
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
        return model.settings[SIM_HMM] != 0;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
        return model.settings[SIM_POOLS] != 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return 9;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
        return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
        return 64;
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return 512;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return THREADS_PER_SM;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
        return SIM_SHARED_BYTES;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return SIM_SHARED_BYTES_OPT_IN;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
        return USHRT_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
        return INT_MAX;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
    case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
        return 1;
    default:
        return 0;
    }
}

CUresult device_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    TRY(device_check(device));
    if (attribute < 1 || attribute >= CU_DEVICE_ATTRIBUTE_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(value, attribute_value(attribute));
}
