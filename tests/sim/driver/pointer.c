/* Questions about addresses. */
#include "api.h"

#include <string.h>

CUresult pointer_range(CUdeviceptr *base, size_t *size, CUdeviceptr address)
{
    const struct allocation *allocation = allocation_at(address);
    if (!allocation)
        return CUDA_ERROR_NOT_FOUND;
    if (base)
        *base = allocation->address;
    if (size)
        *size = allocation->size;
    return CUDA_SUCCESS;
}

CUresult pointer_on_device(CUdeviceptr *address, void *pointer, unsigned flags)
{
    const struct allocation *allocation = allocation_at((uintptr_t)pointer);
    if (flags || !allocation || kind_is_device(allocation->kind))
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(address, (uintptr_t)pointer);
}

CUresult pointer_host_flags(unsigned *flags, void *pointer)
{
    const struct allocation *allocation = allocation_at((uintptr_t)pointer);
    if (!allocation || allocation->kind != PINNED)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(flags, allocation->flags);
}

CUresult pointer_access(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address)
{
    const struct allocation *allocation = allocation_at(address);
    if (!location || !allocation)
        return CUDA_ERROR_INVALID_VALUE;
    return ANSWER(flags, location->id == allocation->device ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                                                            : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

struct answer {
    uint64_t value;
    size_t size; /* 0 for an attribute that is not modelled */
};

static bool is_reached(const struct allocation *allocation)
{
    const struct sim_context *context = context_find(NULL);
    return !context || context_reaches(context, allocation);
}

static struct answer describe(const struct allocation *allocation, CUpointer_attribute attribute,
                              uint64_t address)
{
    enum sim_memory kind = allocation->kind;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return (struct answer){kind == POOLED ? 0 : (uintptr_t)allocation->context, 8};
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return (struct answer){kind <= MANAGED ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST, 4};
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return (struct answer){is_reached(allocation) ? address : 0, 8};
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return (struct answer){
            is_reached(allocation) ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0, 4};
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return (struct answer){kind_is_device(kind) ? 0 : address, 8};
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
        return (struct answer){allocation->sync_memops, 4};
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return (struct answer){allocation->id, 8};
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return (struct answer){kind == MANAGED, 4};
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return (struct answer){(uint64_t)allocation->device, 4};
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return (struct answer){kind == DEVICE, 4};
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR:
        return (struct answer){allocation->address, 8};
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE:
        return (struct answer){allocation->size, 8};
    case CU_POINTER_ATTRIBUTE_MAPPED:
        return (struct answer){1, 4};
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: {
        CUmemoryPool pool = NULL;
        if (kind == POOLED)
            pool_default(&pool, allocation->device);
        return (struct answer){(uintptr_t)pool, 8};
    }
    default:
        return (struct answer){0, 0};
    }
}

static CUresult store(void *value, struct answer answer)
{
    if (!value || !answer.size)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(value, &answer.value, answer.size); /* every CUDA host is little-endian */
    return CUDA_SUCCESS;
}

CUresult pointer_attribute(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    const struct allocation *allocation = allocation_at(address);
    if (!allocation ||
        (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && kind_is_device(allocation->kind)) ||
        (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER && !is_reached(allocation)))
        return CUDA_ERROR_INVALID_VALUE;
    return store(value, describe(allocation, attribute, address));
}

/* Unlike the singular call, this succeeds on an unknown address, with empty answers. */
CUresult pointer_attributes(unsigned count, const CUpointer_attribute *attributes, void **values,
                            CUdeviceptr address)
{
    if (!count || !attributes || !values)
        return CUDA_ERROR_INVALID_VALUE;
    static const struct allocation unknown = {.kind = PAGEABLE};
    const struct allocation *allocation = allocation_at(address);
    for (unsigned i = 0; i < count; i++) {
        struct answer answer = describe(allocation ? allocation : &unknown, attributes[i], address);
        if (!allocation && attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            answer.value = (uint64_t)CU_DEVICE_INVALID;
        else if (!allocation && attributes[i] != CU_POINTER_ATTRIBUTE_HOST_POINTER)
            answer.value = 0;
        TRY(store(values[i], answer));
    }
    return CUDA_SUCCESS;
}

CUresult pointer_set_attribute(const void *value, CUpointer_attribute attribute,
                               CUdeviceptr address)
{
    struct allocation *allocation = allocation_at(address);
    if (!value || !allocation || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
        return CUDA_ERROR_INVALID_VALUE;
    allocation->sync_memops = *(const unsigned char *)value != 0;
    return CUDA_SUCCESS;
}
