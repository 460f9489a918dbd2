/* Virtual memory management: physical blocks mapped into reserved ranges, perhaps more than once.
 * Access rights are not modelled. */
#include "api.h"

#include <stdlib.h>

struct reservation {
    struct sim_object object;
    uint64_t block, address;
    size_t size;
};

struct physical {
    struct sim_object object;
    unsigned char *bytes;
    size_t size, references;
    CUdevice device;
};

struct sim_mapping {
    struct sim_object object;
    struct allocation *allocation;
    struct physical *physical;
};

HANDLES(reservations, struct reservation, 256);
HANDLES(physicals, struct physical, 256);
HANDLES(mappings, struct sim_mapping, 256);

CUresult mapping_reserve(CUdeviceptr *address, size_t size)
{
    if (!address || !size || size % MAPPING_UNIT)
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t block = size < SIZE_MAX / 2 ? address_take(size + MAPPING_UNIT, false) : 0;
    if (!block)
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct reservation *reservation = handle_new(&reservations, NULL);
    reservation->block = block;
    reservation->size = size;
    *address = reservation->address = (block / MAPPING_UNIT + 1) * MAPPING_UNIT;
    return CUDA_SUCCESS;
}

static struct reservation *reservation_at(uint64_t address)
{
    for (size_t i = 0; i < reservations.used; i++) {
        struct reservation *reservation = &reservations_slots[i];
        if (reservation->object.live && address - reservation->address < reservation->size)
            return reservation;
    }
    return NULL;
}

CUresult mapping_unreserve(CUdeviceptr address)
{
    struct reservation *reservation = reservation_at(address);
    if (!reservation || allocation_at(address))
        return CUDA_ERROR_INVALID_VALUE;
    address_give_back(reservation->block, reservation->size + MAPPING_UNIT, false);
    handle_delete(&reservations, reservation);
    return CUDA_SUCCESS;
}

CUresult mapping_create(CUmemGenericAllocationHandle *handle, size_t size,
                        const CUmemAllocationProp *properties)
{
    if (!handle || !properties || !size || size % MAPPING_UNIT)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(device_check(properties->location.id));
    if (size > model.settings[SIM_CAPACITY])
        return CUDA_ERROR_OUT_OF_MEMORY;
    struct physical *physical = handle_new(&physicals, NULL);
    physical->bytes = must_allocate(size);
    physical->size = size;
    physical->references = 1;
    physical->device = properties->location.id;
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

static void free_bytes(void *physical)
{
    free(((struct physical *)physical)->bytes);
}

CUresult mapping_release(CUmemGenericAllocationHandle handle)
{
    struct physical *physical = handle_find(&physicals, (void *)handle);
    if (!physical)
        return CUDA_ERROR_INVALID_VALUE;
    if (--physical->references == 0) {
        free_bytes(physical);
        handle_delete(&physicals, physical);
    }
    return CUDA_SUCCESS;
}

CUresult mapping_map(CUdeviceptr address, size_t size, size_t offset,
                     CUmemGenericAllocationHandle handle)
{
    struct physical *physical = handle_find(&physicals, (void *)handle);
    const struct reservation *reservation = reservation_at(address);
    if (!physical || !reservation || offset || size != physical->size || address % MAPPING_UNIT ||
        reservation_at(address + size - 1) != reservation || allocation_at(address))
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_mapping *mapping = handle_new(&mappings, NULL);
    mapping->physical = physical;
    mapping->allocation = allocation_adopt(NULL, MAPPED, address, size);
    mapping->allocation->bytes = physical->bytes;
    mapping->allocation->device = physical->device;
    physical->references++;
    return CUDA_SUCCESS;
}

CUresult mapping_check(CUdeviceptr address, size_t size)
{
    const struct allocation *first = allocation_at(address);
    return first && first->kind == MAPPED && allocation_at(address + size - 1)
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_VALUE;
}

static void unmap(void *object)
{
    struct sim_mapping *mapping = object;
    allocation_delete(mapping->allocation);
    mapping_release((uintptr_t)mapping->physical);
}

CUresult mapping_unmap(CUdeviceptr address, size_t size)
{
    TRY(mapping_check(address, size));
    for (struct sim_mapping *mapping = mappings_slots; mapping < mappings_slots + mappings.used;
         mapping++) {
        if (mapping->object.live && mapping->allocation->address - address < size) {
            unmap(mapping);
            handle_delete(&mappings, mapping);
        }
    }
    return CUDA_SUCCESS;
}

void mappings_reset(void)
{
    handles_sweep(&mappings, NULL, unmap);
    handles_sweep(&physicals, NULL, free_bytes);
    handles_sweep(&reservations, NULL, NULL);
}
