/* Allocating and freeing. A free waits for every stream of the context, non-blocking ones too. */
#include "api.h"

enum {
    PITCH_UNIT = 512
};

CUresult memory_allocate(CUdeviceptr *address, size_t size, enum sim_memory kind)
{
    if (!address || !size)
        return CUDA_ERROR_INVALID_VALUE;
    struct allocation *allocation;
    TRY(allocation_new(context_current(), kind, size, &allocation));
    *address = allocation->address;
    return CUDA_SUCCESS;
}

CUresult memory_allocate_pitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                               unsigned element)
{
    if (element != 4 && element != 8 && element != 16)
        return CUDA_ERROR_INVALID_VALUE;
    size_t rounded = round_up(width, PITCH_UNIT);
    size_t size;
    if (__builtin_mul_overflow(rounded, height, &size))
        return CUDA_ERROR_OUT_OF_MEMORY;
    TRY(ANSWER(pitch, rounded));
    return memory_allocate(address, size, DEVICE);
}

CUresult memory_allocate_managed(CUdeviceptr *address, size_t size, unsigned flags)
{
    if (flags != CU_MEM_ATTACH_GLOBAL && flags != CU_MEM_ATTACH_HOST)
        return CUDA_ERROR_INVALID_VALUE;
    return memory_allocate(address, size, MANAGED);
}

CUresult memory_allocate_host(void **pointer, size_t size, unsigned flags)
{
    unsigned known =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
    if (!pointer || (flags & ~known))
        return CUDA_ERROR_INVALID_VALUE;
    CUdeviceptr address = 0;
    if (size) {
        TRY(memory_allocate(&address, size, PINNED));
        allocation_at(address)->flags = flags;
    }
    *pointer = (void *)address;
    return CUDA_SUCCESS;
}

static struct allocation *starting_at(uint64_t address)
{
    struct allocation *allocation = allocation_at(address);
    bool freeable = allocation && allocation->context && !allocation->free_queued;
    return freeable && allocation->address == address ? allocation : NULL;
}

static CUresult wait_and_delete(struct allocation *allocation)
{
    uint64_t address = allocation->address;
    uint64_t id = allocation->id;
    TRY(schedule_wait_context(allocation->context));
    allocation = starting_at(address);
    if (!allocation || allocation->id != id)
        return CUDA_ERROR_INVALID_VALUE;
    allocation_delete(allocation);
    return CUDA_SUCCESS;
}

CUresult memory_free(CUdeviceptr address)
{
    if (!address)
        return CUDA_SUCCESS;
    struct allocation *allocation = starting_at(address);
    if (allocation && allocation->kind == POOLED) {
        allocation_delete(allocation); /* documented not to wait */
        return CUDA_SUCCESS;
    }
    if (!allocation || (allocation->kind != DEVICE && allocation->kind != MANAGED))
        return CUDA_ERROR_INVALID_VALUE;
    return wait_and_delete(allocation);
}

CUresult memory_free_host(void *pointer, enum sim_memory kind)
{
    if (!pointer)
        return kind == PINNED ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    struct allocation *allocation = starting_at((uintptr_t)pointer);
    if (allocation && allocation->kind == kind)
        return wait_and_delete(allocation);
    const struct allocation *around = allocation_at((uintptr_t)pointer);
    bool on_device = around && kind_is_device(around->kind);
    return kind == PINNED || on_device ? CUDA_ERROR_INVALID_VALUE
                                       : CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED;
}

CUresult ipc_close(CUdeviceptr address)
{
    struct allocation *allocation = starting_at(address);
    return allocation && allocation->kind == IMPORTED ? wait_and_delete(allocation)
                                                      : CUDA_ERROR_INVALID_VALUE;
}

CUresult memory_info(size_t *available, size_t *total)
{
    uint64_t capacity = model.settings[SIM_CAPACITY];
    uint64_t used = model.bytes_used[context_current()->device];
    if (available)
        *available = used < capacity ? capacity - used : 0;
    if (total)
        *total = capacity;
    return CUDA_SUCCESS;
}
