#include "track/allocations.h"

#include "base/driver.h"
#include "base/hot.h"
#include "base/rules.h"
#include "base/tree.h"
#include "track/process.h"
#include "track/work.h"

#include <stdlib.h>

static const struct region pageable = {.kind = MEMORY_PAGEABLE, .begin = 1, .end = UINT64_MAX};

struct allocation_record {
    struct region region;
    uint64_t written_at;   /* the latest copy to it, if it is pinned */
    struct bounds written; /* by that one and those that were unfinished before it */
};

static struct tree records; /* by where they begin */
/* The block that there was no memory to enter, if it is longer than it seems. Nothing is rounded or
 * padded after that, so one place is enough. */
static struct region unentered;
static _Atomic uint64_t least = UINT64_MAX;
static _Atomic uint64_t most;
static _Atomic uint64_t device_least = UINT64_MAX;
static _Atomic uint64_t device_most;
static _Atomic uint64_t padded_least = UINT64_MAX;
static _Atomic uint64_t padded_most;
static atomic_uint visible;
static atomic_uint kept;
static _Atomic uint64_t escapes;
static atomic_uint escaped;
static atomic_uint escaped_visible;
static atomic_uint unloads;
static atomic_uint forks;
static _Atomic uint64_t padding;

/* The driver packs small allocations at 512 bytes and larger ones into 2 MiB pages. */
uint64_t padding_cost(uint64_t bytes)
{
    if (bytes < DEVICE_PAGE / 32)
        return DEVICE_ALIGNMENT;
    return bytes < DEVICE_PAGE ? bytes : DEVICE_PAGE;
}

/* Adds the region to the totals, or with -1, takes it out. */
static void tally(const struct region *region, int sign)
{
    if (region->padded)
        padding += (uint64_t)sign * padding_cost(region->end + region->slack - region->begin);
    if (region->kept) {
        kept += (unsigned)sign;
        return;
    }
    if (region_is_visible(region))
        visible += (unsigned)sign;
    if (region->escaped)
        escaped += (unsigned)sign;
    if (region->escaped && region_is_visible(region))
        escaped_visible += (unsigned)sign;
    if (region->slack && region->kind == MEMORY_PINNED)
        region->context->pinned_slack += (uint64_t)sign * region->slack;
    else if (region->slack)
        region->context->device_slack += (uint64_t)sign * region->slack;
}

static struct region *at_or_below(uint64_t address)
{
    return tree_floor(&records, address);
}

static void drop(struct region *record)
{
    process_invalidate();
    tally(record, -1);
    tree_remove(&records, record->begin);
    free(record);
}

void allocations_add(const struct region *region)
{
    struct allocation_record *record = malloc(sizeof *record);
    track_lock();
    for (struct region *old; (old = at_or_below(region->end - 1)) && old->end > region->begin;)
        drop(old);
    if (record && tree_insert(&records, region->begin, record)) {
        *record = (struct allocation_record){.region = *region};
        record->region.unloads = unloads;
        record->region.forks = forks;
        tally(region, 1);
    } else {
        free(record);
        if (region_true_end(region) > region->end) {
            unentered = *region;
            unentered.context = NULL;
        }
        process_bypass("out of host memory", "");
    }
    if (region->begin < least)
        least = region->begin;
    if (region->end + region->slack > most)
        most = region->end + region->slack;
    if (region->kind != MEMORY_PINNED && region->begin < device_least)
        device_least = region->begin;
    if (region->kind != MEMORY_PINNED && region->end + region->slack > device_most)
        device_most = region->end + region->slack;
    if (region->padded && region->begin < padded_least)
        padded_least = region->begin;
    if (region->padded && region->end > padded_most)
        padded_most = region->end;
    track_unlock();
}

bool allocations_remove(uint64_t begin, struct region *removed)
{
    track_lock();
    struct region *record = tree_find(&records, begin);
    bool found = record && record->kind != MEMORY_SYMBOL;
    if (begin == unentered.begin)
        unentered = (struct region){0};
    if (found) {
        *removed = *record;
        drop(record);
    }
    track_unlock();
    return found;
}

bool allocations_keep(uint64_t begin)
{
    track_lock();
    struct region *record = tree_find(&records, begin);
    bool was_live = record && !record->kept;
    if (was_live) {
        process_invalidate();
        tally(record, -1);
        record->kept = true;
        record->escaped = false;
        tally(record, 1);
    }
    track_unlock();
    return was_live;
}

void allocations_reuse(uint64_t begin, uint64_t bytes)
{
    track_lock();
    struct region *record = tree_find(&records, begin);
    if (record) {
        tally(record, -1);
        record->slack += record->end - begin - bytes;
        record->end = begin + bytes;
        record->kept = false;
        record->forks = forks;
        tally(record, 1);
    }
    track_unlock();
}

static HOT struct region *holding(uint64_t address)
{
    struct region *record = at_or_below(address);
    if (record && address < region_true_end(record))
        return record;
    return address >= unentered.begin && address < region_true_end(&unentered) ? &unentered : NULL;
}

void allocations_note_shared(uint64_t address)
{
    track_lock();
    struct region *record = holding(address);
    if (record)
        record->shared = true;
    track_unlock();
}

void allocations_note_identified(uint64_t address)
{
    track_lock();
    struct region *record = holding(address);
    if (record && !record->kept)
        record->identified = true;
    track_unlock();
}

bool allocations_share_page(const struct region *region)
{
    uint64_t page = region->begin - region->begin % DEVICE_PAGE;
    if (region_true_end(region) - region->begin > DEVICE_PAGE / 2)
        return false;
    track_lock();
    const struct region *other = at_or_below(page + DEVICE_PAGE - 1);
    if (other && other->begin == region->begin)
        other = at_or_below(region->begin - 1);
    bool shares = other && other->end > page;
    track_unlock();
    return shares;
}

bool allocations_overlap(struct bounds range)
{
    if (range.most < least || range.least > most)
        return false;
    track_lock();
    const struct region *record = at_or_below(range.most);
    bool overlaps = record && record->end >= range.least;
    track_unlock();
    return overlaps;
}

HOT bool allocations_find(uint64_t address, struct region *region)
{
    if (address < least || address > most)
        return false;
    track_lock();
    const struct region *record = holding(address);
    if (record)
        *region = *record;
    track_unlock();
    return record != NULL;
}

static size_t reached_locked(uint64_t address, struct region *found[2])
{
    size_t count = 0;
    struct region *record = at_or_below(address);
    if (record && address < record->end) {
        found[count++] = record;
        record = address == record->begin ? at_or_below(address - 1) : NULL;
    }
    if (record && address == record->end && rule(ROUTE_END_POINTER))
        found[count++] = record;
    return count;
}

size_t allocations_reached(uint64_t address, struct region found[2])
{
    struct region *reached[2];
    size_t live = 0;
    track_lock();
    for (size_t i = 0, count = reached_locked(address, reached); i < count; i++)
        if (!reached[i]->kept)
            found[live++] = *reached[i];
    track_unlock();
    return live;
}

bool allocations_escape(uint64_t address)
{
    struct region *reached[2];
    track_lock();
    size_t count = reached_locked(address, reached);
    for (size_t i = 0; i < count && rule(ROUTE_ESCAPED); i++) {
        struct region *region = reached[i];
        if (region->kept || region->escaped)
            continue;
        region->escaped = true;
        escaped++;
        escapes++;
        escaped_visible += region_is_visible(region);
    }
    track_unlock();
    return count != 0;
}

static struct allocation_record *pinned_record(uint64_t address)
{
    struct allocation_record *record = tree_floor(&records, address);
    return record && record->region.kind == MEMORY_PINNED && address < record->region.end ? record
                                                                                          : NULL;
}

void allocations_note_device_write(const struct context *context, uint64_t address, uint64_t bytes)
{
    struct bounds range = {address, address + bytes - 1};
    track_lock();
    struct allocation_record *record = pinned_record(address);
    if (record) {
        bool is_alone = record->written_at <= context->waited_at;
        if (is_alone || range.least < record->written.least)
            record->written.least = range.least;
        if (is_alone || range.most > record->written.most)
            record->written.most = range.most;
        record->written_at = work_position();
    }
    track_unlock();
}

bool allocations_device_may_write(const struct context *context, uint64_t address, uint64_t bytes)
{
    track_lock();
    const struct allocation_record *record = pinned_record(address);
    bool may = record && record->written_at > context->waited_at &&
               address <= record->written.most && address + bytes > record->written.least;
    track_unlock();
    return may;
}

struct region allocations_ask_driver(uint64_t address)
{
    unsigned type = 0;
    unsigned managed = 0;
    CUdeviceptr begin = 0;
    size_t size = 0;
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&type, &managed, &begin, &size};
    if (driver.pointer_attributes(sizeof names / sizeof *names, names, values, address))
        return (struct region){.kind = MEMORY_NONE};
    struct region region = {.kind = MEMORY_OTHER, .begin = begin, .end = begin + size};
    if (managed)
        region.kind = MEMORY_MANAGED;
    else if (type == CU_MEMORYTYPE_HOST)
        region.kind = MEMORY_PINNED;
    else if (type == 0)
        region = pageable;
    return region;
}

struct region allocations_classify(uint64_t address)
{
    struct region known;
    bool found = allocations_find(address, &known);
    if (found && (known.kind != MEMORY_SYMBOL || known.unloads == unloads))
        return known;
    struct region region = allocations_ask_driver(address);
    if (!found || region.kind != MEMORY_OTHER || region.begin != known.begin ||
        region.end != known.end)
        return region;
    allocations_add(&known);
    return known;
}

struct region allocations_classify_host(uint64_t address)
{
    struct region known;
    bool whole = !process_has(PROCESS_SHARED) && !process_has(PROCESS_HIDDEN_USES) &&
                 !process_has(PROCESS_ALWAYS_REACHED) && !process_has(PROCESS_BYPASSED);
    return whole && !allocations_find(address, &known) ? pageable : allocations_classify(address);
}

void allocations_note_unload(void)
{
    unloads++;
}

void allocations_note_fork(void)
{
    forks++;
}

bool allocations_forked_with(const struct region *region)
{
    return region->forks != forks;
}

unsigned allocations_escaped_visible(void)
{
    return escaped_visible;
}

struct bounds allocations_bounds(void)
{
    return (struct bounds){least, most};
}

struct bounds allocations_device_bounds(void)
{
    return (struct bounds){device_least, device_most};
}

unsigned allocations_kept(void)
{
    return kept;
}

unsigned allocations_visible(void)
{
    return visible;
}

uint64_t allocations_escapes(void)
{
    return escapes;
}

unsigned allocations_escaped(void)
{
    return escaped;
}

uint64_t allocations_padding(void)
{
    return padding;
}

bool allocations_near_padding(uint64_t address)
{
    return address >= padded_least && address <= padded_most;
}

void allocations_forget(const struct context *context)
{
    struct region *record = at_or_below(UINT64_MAX);
    while (record) {
        uint64_t below = record->begin - 1;
        if (record->context == context)
            drop(record);
        record = at_or_below(below);
    }
}
