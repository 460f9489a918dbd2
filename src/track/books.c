#include "track/books.h"

#include "base/driver.h"
#include "base/rules.h"
#include "base/tree.h"
#include "track/process.h"
#include "track/work.h"

#include <stdlib.h>

static const struct place pageable = {.kind = MEMORY_PAGEABLE, .begin = 1, .end = UINT64_MAX};

struct record {
    struct place place;
    uint64_t written_at;   /* the latest copy to it, if it is pinned */
    struct bounds written; /* by that one and those that were unfinished before it */
};

static struct tree records; /* by where they begin */
static _Atomic uint64_t least = UINT64_MAX;
static _Atomic uint64_t most;
static _Atomic uint64_t device_least = UINT64_MAX;
static _Atomic uint64_t device_most;
static atomic_uint visible;
static _Atomic uint64_t escapes;
static atomic_uint escaped;
static atomic_uint escaped_visible;
static atomic_uint unloads;
static _Atomic uint64_t padding;

/* The driver packs small allocations at 512 bytes and larger ones into 2 MiB pages. */
uint64_t padding_cost(uint64_t bytes)
{
    const uint64_t page = 2 << 20;
    if (bytes < page / 32)
        return 512;
    return bytes < page ? bytes : page;
}

/* Adds the place to the totals, or with -1, takes it out. */
static void tally(const struct place *place, int sign)
{
    if (place_is_visible(place))
        visible += (unsigned)sign;
    if (place->escaped)
        escaped += (unsigned)sign;
    if (place->escaped && place_is_visible(place))
        escaped_visible += (unsigned)sign;
    if (place->padded)
        padding += (uint64_t)sign * padding_cost(place->end - place->begin);
}

static struct place *at_or_below(uint64_t address)
{
    return tree_floor(&records, address);
}

static void drop(struct place *record)
{
    process_disturb();
    tally(record, -1);
    tree_remove(&records, record->begin);
    free(record);
}

void books_add(const struct place *place)
{
    struct record *record = malloc(sizeof *record);
    track_lock();
    for (struct place *old; (old = at_or_below(place->end - 1)) && old->end > place->begin;)
        drop(old);
    if (record && tree_insert(&records, place->begin, record)) {
        *record = (struct record){.place = *place};
        record->place.unloads = unloads;
        tally(place, 1);
    } else {
        free(record);
        process_bypass("out of host memory", "");
    }
    if (place->begin < least)
        least = place->begin;
    if (place->end > most)
        most = place->end;
    if (place->kind != MEMORY_PINNED && place->begin < device_least)
        device_least = place->begin;
    if (place->kind != MEMORY_PINNED && place->end > device_most)
        device_most = place->end;
    track_unlock();
}

bool books_remove(uint64_t begin, struct place *removed)
{
    track_lock();
    struct place *record = tree_find(&records, begin);
    bool found = record && record->kind != MEMORY_SYMBOL;
    if (found) {
        *removed = *record;
        drop(record);
    }
    track_unlock();
    return found;
}

void books_set_kept(uint64_t begin, bool kept)
{
    struct place *record = tree_find(&records, begin);
    if (!record)
        return;
    record->kept = kept;
    escaped -= record->escaped;
    record->escaped = false;
}

bool books_overlap(struct bounds range)
{
    if (range.most < least || range.least > most)
        return false;
    track_lock();
    const struct place *record = at_or_below(range.most);
    bool overlaps = record && record->end >= range.least;
    track_unlock();
    return overlaps;
}

bool books_find(uint64_t address, struct place *place)
{
    if (address < least || address > most)
        return false;
    track_lock();
    const struct place *record = at_or_below(address);
    bool found = record && address < record->end + record->padded;
    if (found)
        *place = *record;
    track_unlock();
    return found;
}

static size_t reached_locked(uint64_t address, struct place *found[2])
{
    size_t count = 0;
    struct place *record = at_or_below(address);
    if (record && address < record->end) {
        found[count++] = record;
        record = address == record->begin ? at_or_below(address - 1) : NULL;
    }
    if (record && address == record->end && rule(ROUTE_END_POINTER))
        found[count++] = record;
    return count;
}

size_t books_reached(uint64_t address, struct place found[2])
{
    struct place *reached[2];
    size_t live = 0;
    track_lock();
    for (size_t i = 0, count = reached_locked(address, reached); i < count; i++)
        if (!reached[i]->kept)
            found[live++] = *reached[i];
    track_unlock();
    return live;
}

bool books_escape(uint64_t address)
{
    struct place *reached[2];
    track_lock();
    size_t count = reached_locked(address, reached);
    for (size_t i = 0; i < count && rule(ROUTE_ESCAPED); i++) {
        struct place *place = reached[i];
        if (place->kept || place->escaped)
            continue;
        place->escaped = true;
        escaped++;
        escapes++;
        escaped_visible += place_is_visible(place);
    }
    track_unlock();
    return count != 0;
}

static struct record *pinned_record(uint64_t address)
{
    struct record *record = tree_floor(&records, address);
    return record && record->place.kind == MEMORY_PINNED && address < record->place.end ? record
                                                                                        : NULL;
}

void books_note_device_write(const struct context *context, uint64_t address, uint64_t bytes)
{
    struct bounds range = {address, address + bytes - 1};
    track_lock();
    struct record *record = pinned_record(address);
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

bool books_device_may_write(const struct context *context, uint64_t address, uint64_t bytes)
{
    track_lock();
    const struct record *record = pinned_record(address);
    bool may = record && record->written_at > context->waited_at &&
               address <= record->written.most && address + bytes > record->written.least;
    track_unlock();
    return may;
}

struct place books_ask_driver(uint64_t address)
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
        return (struct place){.kind = MEMORY_NONE};
    struct place place = {.kind = MEMORY_OTHER, .begin = begin, .end = begin + size};
    if (managed)
        place.kind = MEMORY_MANAGED;
    else if (type == CU_MEMORYTYPE_HOST)
        place.kind = MEMORY_PINNED;
    else if (type == 0)
        place = pageable;
    return place;
}

struct place books_classify(uint64_t address)
{
    struct place booked;
    bool found = books_find(address, &booked);
    if (found && (booked.kind != MEMORY_SYMBOL || booked.unloads == unloads))
        return booked;
    struct place place = books_ask_driver(address);
    if (!found || place.kind != MEMORY_OTHER || place.begin != booked.begin ||
        place.end != booked.end)
        return place;
    books_add(&booked);
    return booked;
}

struct place books_classify_host(uint64_t address)
{
    struct place booked;
    bool whole =
        !process.shared && !process.hidden_uses && !process.always_reached && !process.bypassed;
    return whole && !books_find(address, &booked) ? pageable : books_classify(address);
}

void books_note_unload(void)
{
    unloads++;
}

unsigned books_escaped_visible(void)
{
    return escaped_visible;
}

struct bounds books_bounds(void)
{
    return (struct bounds){least, most};
}

struct bounds books_device_bounds(void)
{
    return (struct bounds){device_least, device_most};
}

unsigned books_visible(void)
{
    return visible;
}

uint64_t books_escapes(void)
{
    return escapes;
}

unsigned books_escaped(void)
{
    return escaped;
}

uint64_t books_padding(void)
{
    return padding;
}

void books_forget(const struct context *context)
{
    struct place *record = at_or_below(UINT64_MAX);
    while (record) {
        uint64_t below = record->begin - 1;
        if (record->context == context)
            drop(record);
        record = at_or_below(below);
    }
}
