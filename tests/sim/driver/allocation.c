/* The table of all memory that the driver knows. */
#include "model.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *by_address;
static struct allocation *newest;

/* Ranges that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const struct allocation *a = left;
    const struct allocation *b = right;
    if (a->address < b->address)
        return b->address - a->address >= a->size ? -1 : 0;
    return a->address - b->address >= b->size;
}

static struct allocation *overlapping(uint64_t address, size_t size)
{
    struct allocation key = {.address = address, .size = size};
    struct allocation **found = tfind(&key, &by_address, compare);
    return found ? *found : NULL;
}

struct allocation *allocation_at(uint64_t address)
{
    return overlapping(address, 1);
}

struct allocation *allocation_holding(uint64_t address, size_t size)
{
    struct allocation *found = allocation_at(address);
    return found && size <= found->size - (address - found->address) ? found : NULL;
}

unsigned char *allocation_bytes(uint64_t address, size_t size)
{
    const struct allocation *found = allocation_holding(address, size);
    return found ? found->bytes + (address - found->address) : NULL;
}

bool kind_is_device(enum sim_memory kind)
{
    return kind < MANAGED;
}

bool context_reaches(const struct sim_context *context, const struct allocation *allocation)
{
    const struct sim_context *owner = allocation->context;
    if (!kind_is_device(allocation->kind) || owner == context)
        return true;
    if (allocation->kind == POOLED || allocation->kind == MAPPED)
        return allocation->device == context->device;
    return context->peers[owner->index] == owner->id;
}

struct allocation *allocation_adopt(struct sim_context *context, enum sim_memory kind,
                                    uint64_t address, size_t size)
{
    struct allocation *allocation = must_allocate(sizeof *allocation);
    *allocation = (struct allocation){.address = address,
                                      .id = ++model.next_id,
                                      .size = size,
                                      .kind = kind,
                                      .context = context,
                                      .device = context ? context->device : 0,
                                      .bytes = (unsigned char *)address,
                                      .next = newest};
    if (newest)
        newest->previous = allocation;
    newest = allocation;
    tsearch(allocation, &by_address, compare);
    return allocation;
}

CUresult allocation_new(struct sim_context *context, enum sim_memory kind, size_t size,
                        struct allocation **made)
{
    uint64_t address =
        kind == DEVICE ? block_take(context, size) : address_take(size, !kind_is_device(kind));
    if (!address)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *made = allocation_adopt(context, kind, address, size);
    if (kind_is_device(kind))
        (*made)->bytes = must_allocate(size);
    return CUDA_SUCCESS;
}

CUresult allocation_register(struct sim_context *context, void *pointer, size_t size,
                             unsigned flags)
{
    uint64_t address = (uintptr_t)pointer;
    if (!pointer || !size || address_is_ours(address))
        return CUDA_ERROR_INVALID_VALUE;
    if (overlapping(address, size))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    allocation_adopt(context, REGISTERED, address, size)->flags = flags;
    return CUDA_SUCCESS;
}

void allocation_delete(struct allocation *allocation)
{
    tdelete(allocation, &by_address, compare);
    *(allocation->previous ? &allocation->previous->next : &newest) = allocation->next;
    if (allocation->next)
        allocation->next->previous = allocation->previous;
    pool_take_back(allocation);
    free(allocation->decoy);
    if (allocation->shared_file) {
        munmap(allocation->bytes, allocation->size);
        close(allocation->shared_file);
    } else if (kind_is_device(allocation->kind) && allocation->kind != MAPPED) {
        free(allocation->bytes);
    }
    if (allocation->kind == DEVICE)
        block_give_back(allocation->context, allocation->address, allocation->size);
    else if (allocation->kind != REGISTERED && allocation->kind != MAPPED)
        address_give_back(allocation->address, allocation->size, !kind_is_device(allocation->kind));
    free(allocation);
}

void allocations_sweep(const struct sim_context *context)
{
    for (struct allocation *allocation = newest, *next; allocation; allocation = next) {
        next = allocation->next;
        if (allocation->context == context)
            allocation_delete(allocation);
    }
}

/* From the first byte of a box to its last; SIZE_MAX if that overflows. */
size_t side_span(const struct side *side, const struct extent *extent)
{
    size_t rows;
    size_t span;
    if (__builtin_mul_overflow(side->pitch, extent->height - 1, &rows) ||
        __builtin_mul_overflow(side->slice_pitch, extent->depth - 1, &span) ||
        __builtin_add_overflow(span, rows, &span) ||
        __builtin_add_overflow(span, extent->width, &span))
        return SIZE_MAX;
    return span;
}
