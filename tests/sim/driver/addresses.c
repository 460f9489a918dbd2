/* The unified address space: a reserved range that the host cannot touch, but where pinned and
 * managed memory open it. Blocks lie side by side, and the last one freed is the first reused for
 * its size, whatever the kind of memory. */
#include "model.h"

#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SMALL_UNIT = 512,
    LARGE_UNIT = 1 << 16 /* a whole number of pages on any host */
};

struct free_blocks {
    size_t size, count;
    uint64_t *addresses;
};

static uint64_t base, limit, next;
static void *free_by_size;

static size_t block_size(size_t size, bool host_visible)
{
    if (size > DEVICE_PAGE / 2)
        return whole_pages(size);
    return round_up(size, host_visible || size >= LARGE_UNIT ? LARGE_UNIT : SMALL_UNIT);
}

static void reserve(void)
{
    for (size_t size = (size_t)128 << 30; !base; size /= 2) {
        void *range = mmap(NULL, size, PROT_NONE, RESERVATION, -1, 0);
        if (range != MAP_FAILED) {
            next = base = round_up((uintptr_t)range, LARGE_UNIT);
            limit = (uintptr_t)range + size;
        } else if (size < LARGE_UNIT) {
            fatal(EXIT_FAILURE, "cannot reserve addresses for device memory");
        }
    }
}

static int by_size(const void *left, const void *right)
{
    size_t a = ((const struct free_blocks *)left)->size;
    size_t b = ((const struct free_blocks *)right)->size;
    return (a > b) - (a < b);
}

static struct free_blocks *blocks_of(size_t size)
{
    struct free_blocks **found = tfind(&(struct free_blocks){.size = size}, &free_by_size, by_size);
    if (found)
        return *found;
    struct free_blocks *blocks = must_allocate(sizeof *blocks);
    blocks->size = size;
    tsearch(blocks, &free_by_size, by_size);
    return blocks;
}

static uint64_t take_block(size_t size)
{
    struct free_blocks *blocks = blocks_of(size);
    if (blocks->count)
        return blocks->addresses[--blocks->count];
    uint64_t alignment = size % LARGE_UNIT ? SMALL_UNIT : LARGE_UNIT;
    uint64_t address = round_up(next, size % DEVICE_PAGE ? alignment : DEVICE_PAGE);
    if (address + size > limit)
        return 0;
    next = address + size;
    return address;
}

uint64_t address_take(size_t size, bool host_visible)
{
    reserve();
    if (size > limit - base)
        return 0;
    size = block_size(size, host_visible);
    uint64_t address = take_block(size);
    if (address && host_visible && mprotect((void *)address, size, PROT_READ | PROT_WRITE))
        return 0;
    return address;
}

void address_give_back(uint64_t address, size_t size, bool host_visible)
{
    size = block_size(size, host_visible);
    if (host_visible &&
        mmap((void *)address, size, PROT_NONE, RESERVATION | MAP_FIXED, -1, 0) == MAP_FAILED)
        fatal(EXIT_FAILURE, "cannot close freed memory");
    struct free_blocks *blocks = blocks_of(size);
    blocks->addresses = must_grow(blocks->addresses, blocks->count, sizeof address);
    blocks->addresses[blocks->count++] = address;
}

bool address_is_ours(uint64_t address)
{
    return (address >= base && address < limit) || address_is_in_heap(address);
}

static void forget(void *blocks)
{
    free(((struct free_blocks *)blocks)->addresses);
    free(blocks);
}

void addresses_reset(void)
{
    tdestroy(free_by_size, forget);
    free_by_size = NULL;
    next = base;
}
