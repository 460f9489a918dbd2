/* The device's capacity, which is counted in pages. Small blocks share a page, which is given back
 * only when it is empty; a larger block has whole pages to itself. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

enum {
    UNIT = 512,
    PAGE_UNITS = DEVICE_PAGE / UNIT,
    SHARED_MAX = DEVICE_PAGE / 2
};

struct page {
    struct page *next;
    uint64_t address;
    size_t used;
    bool taken[PAGE_UNITS];
};

uint64_t whole_pages(uint64_t size)
{
    return size > UINT64_MAX - DEVICE_PAGE ? UINT64_MAX : round_up(size, DEVICE_PAGE);
}

bool capacity_take(CUdevice device, uint64_t size)
{
    uint64_t capacity = model.settings[SIM_CAPACITY];
    if (size > capacity || model.bytes_used[device] > capacity - size)
        return false;
    model.bytes_used[device] += size;
    model.counters[SIM_DEVICE_BYTES] += size;
    return true;
}

void capacity_give_back(CUdevice device, uint64_t size)
{
    model.bytes_used[device] -= size;
    model.counters[SIM_DEVICE_BYTES] -= size;
}

static uint64_t take_pages(CUdevice device, uint64_t size)
{
    if (!capacity_take(device, size))
        return 0;
    uint64_t address = address_take(size, false);
    if (!address)
        capacity_give_back(device, size);
    return address;
}

static void give_back_pages(CUdevice device, uint64_t address, uint64_t size)
{
    address_give_back(address, size, false);
    capacity_give_back(device, size);
}

static uint64_t pack(struct page *page, size_t units)
{
    static const bool vacant[SHARED_MAX / UNIT];
    bool *room =
        page->used + units <= PAGE_UNITS ? memmem(page->taken, PAGE_UNITS, vacant, units) : NULL;
    if (!room)
        return 0;
    memset(room, true, units);
    page->used += units;
    return page->address + (size_t)(room - page->taken) * UNIT;
}

uint64_t block_take(struct sim_context *context, size_t size)
{
    if (size > SHARED_MAX)
        return take_pages(context->device, whole_pages(size));
    size_t units = round_up(size, UNIT) / UNIT;
    for (struct page *page = context->pages; page; page = page->next) {
        uint64_t address = pack(page, units);
        if (address)
            return address;
    }
    uint64_t address = take_pages(context->device, DEVICE_PAGE);
    if (!address)
        return 0;
    struct page *page = must_allocate(sizeof *page);
    page->address = address;
    page->next = context->pages;
    context->pages = page;
    return pack(page, units);
}

void block_give_back(struct sim_context *context, uint64_t address, size_t size)
{
    if (size > SHARED_MAX) {
        give_back_pages(context->device, address, whole_pages(size));
        return;
    }
    struct page **link = &context->pages;
    while (address - (*link)->address >= DEVICE_PAGE)
        link = &(*link)->next;
    struct page *page = *link;
    size_t units = round_up(size, UNIT) / UNIT;
    memset(&page->taken[(address - page->address) / UNIT], false, units);
    page->used -= units;
    if (page->used)
        return;
    *link = page->next;
    give_back_pages(context->device, page->address, DEVICE_PAGE);
    free(page);
}
