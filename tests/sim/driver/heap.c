/* The heap that kernels call malloc on. It is in no allocation table, so no query or copy knows it,
 * and the host sees a range with no access, far below other device memory. */
#include "model.h"

#include <stdlib.h>
#include <sys/mman.h>

#define LOW_FIRST 0x20b000000U
#define LOW_STEP ((uint64_t)1 << 32)
#define LOW_END ((uint64_t)1 << 36)

enum {
    ALIGNMENT = 16,
    HEADER = 0x120 /* a block never starts the heap */
};

struct heap {
    struct heap *next;
    uint64_t address;
    size_t size, used;
    bool low;
    unsigned char *bytes;
};

static struct heap *heaps;

/* 0 where those addresses are taken, as by AddressSanitizer, or the hint is ignored. */
static uint64_t reserve_low(size_t size)
{
    for (uint64_t hint = LOW_FIRST; hint < LOW_END; hint += LOW_STEP) {
        void *range = mmap((void *)hint, size, PROT_NONE, RESERVATION, -1, 0);
        if (range == (void *)hint)
            return hint;
        if (range != MAP_FAILED)
            munmap(range, size);
    }
    return 0;
}

/* Unlike Linux, qemu's mincore denies a range with no access. It has no process_vm_readv either, so
 * there a readable range looks as a reserved one does on Linux. */
static void show_to_qemu(uint64_t address, size_t size)
{
    unsigned char resident = 0;
    if (mincore((void *)address, 1, &resident) != 0)
        mprotect((void *)address, size, PROT_READ);
}

CUresult heap_ensure(struct sim_context *context)
{
    if (context->heap)
        return CUDA_SUCCESS;
    size_t limit = context->limits[CU_LIMIT_MALLOC_HEAP_SIZE];
    size_t size = whole_pages(limit ? limit : 1);
    if (!capacity_take(context->device, size))
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    uint64_t low = reserve_low(size);
    uint64_t address = low ? low : address_take(size, false);
    if (!address)
        fatal(EXIT_FAILURE, "cannot reserve addresses for the device heap");
    show_to_qemu(address, size);
    context->heap = must_allocate(sizeof *context->heap);
    *context->heap = (struct heap){heaps, address, size, HEADER, low != 0, must_allocate(size)};
    heaps = context->heap;
    return CUDA_SUCCESS;
}

uint64_t heap_allocate(const struct sim_context *context, size_t size)
{
    struct heap *heap = context->heap;
    if (!heap || size > heap->size - heap->used)
        return 0;
    uint64_t address = heap->address + heap->used;
    heap->used += round_up(size, ALIGNMENT);
    return address;
}

static const struct heap *heap_at(uint64_t address)
{
    const struct heap *heap = heaps;
    while (heap && address - heap->address >= heap->size)
        heap = heap->next;
    return heap;
}

bool address_is_in_heap(uint64_t address)
{
    return heap_at(address);
}

unsigned char *heap_bytes(const struct sim_context *context, uint64_t address, size_t size)
{
    const struct heap *heap = heap_at(address);
    if (!heap || (context && heap != context->heap))
        return NULL;
    size_t offset = address - heap->address;
    return offset <= heap->used && size <= heap->used - offset ? heap->bytes + offset : NULL;
}

void heap_sweep(const struct sim_context *context)
{
    struct heap *heap = context->heap;
    if (!heap)
        return;
    struct heap **link = &heaps;
    while (*link != heap)
        link = &(*link)->next;
    *link = heap->next;
    if (heap->low)
        munmap((void *)heap->address, heap->size);
    else
        address_give_back(heap->address, heap->size, false);
    capacity_give_back(context->device, heap->size);
    free(heap->bytes);
    free(heap);
}
