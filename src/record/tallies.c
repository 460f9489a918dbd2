#include "record/tallies.h"

#include "record/store.h"
#include "record/table.h"

#include <string.h>

enum {
    ORIGINS_MAX = 32768,
    TALLIES_MAX = 65536,
    BUCKETS = 8192,
};

_Static_assert(STREAM_UNKNOWN == 5 && MEMORY_OTHER == 6, "record files hold these numbers");

static const char *const kind_keys[] = {
#define KIND(id, key, label) key,
#include "base/kinds.def"
#undef KIND
};

static const char *const reason_keys[] = {
#define REASON(id, key, text) key,
#include "base/reasons.def"
#undef REASON
};

static struct {
    struct origin unknown;
    struct origin origins[ORIGINS_MAX];
    size_t origin_count, tally_count;
    struct tally mixed[KIND_COUNT];
    struct origin *buckets[BUCKETS];
    struct tally tallies[TALLIES_MAX];
} * all;

uint32_t tallies_reason(enum reason reason)
{
    return store_name(reason_keys[reason]);
}

static bool add_totals(struct tally *tally, const struct record_tally *totals)
{
    struct stored stored = store_add(ITEM_TALLY, totals, sizeof *totals, sizeof *totals);
    tally->totals = stored.item;
    tally->number = stored.number;
    return stored.item;
}

bool tallies_start(void)
{
    all = table_create(sizeof *all);
    for (size_t kind = 0; all && kind < KIND_COUNT; kind++) {
        struct record_tally totals = {.kind = store_name(kind_keys[kind]), .flags = TALLY_MIXED};
        if (!add_totals(&all->mixed[kind], &totals))
            return false;
    }
    return all;
}

struct origin *tallies_origin(const char *entry, const uint64_t *frames, size_t depth)
{
    if (!store_header || !all)
        return NULL;
    uint64_t hash = (uintptr_t)entry;
    for (size_t i = 0; i < depth; i++)
        hash = hash_add(hash, frames[i]);
    struct origin **bucket = &all->buckets[hash % BUCKETS];
    for (struct origin *origin = *bucket; origin; origin = origin->next)
        if (origin->entry == entry && origin->depth == depth &&
            memcmp(origin->frames, frames, depth * sizeof *frames) == 0)
            return origin;
    if (all->origin_count == ORIGINS_MAX)
        return &all->unknown;
    struct stored stack = store_add_sealed(ITEM_STACK, frames, depth * sizeof *frames);
    if (!stack.item)
        return &all->unknown;
    struct origin *origin = &all->origins[all->origin_count++];
    *origin = (struct origin){.entry = entry,
                              .frames = stack.item,
                              .depth = depth,
                              .stack = stack.number,
                              .entry_text = store_name(entry),
                              .resource = resource_call_of(entry),
                              .next = *bucket};
    *bucket = origin;
    return origin;
}

static bool is_for(const struct tally *tally, uint64_t variant, uint32_t acquired)
{
    return tally->totals && tally->variant == variant && tally->acquired == acquired;
}

/* One for the origin, not yet linked to it. NULL if there is no room. */
static struct tally *add_tally(struct origin *origin, const struct facts *facts, uint32_t flags,
                               uint32_t acquired)
{
    if (origin == &all->unknown || all->tally_count == TALLIES_MAX)
        return NULL;
    struct record_tally totals = {
        .stack = origin->stack,
        .entry = origin->entry_text,
        .kind = store_name(kind_keys[facts->kind]),
        .reason = tallies_reason(facts->reason),
        .flags = flags,
        .stream_kind = (uint8_t)facts->stream_kind,
        .dst_memory = (uint8_t)facts->dst_memory,
        .src_memory = (uint8_t)facts->src_memory,
        .acquired = acquired,
    };
    struct tally *tally = &all->tallies[all->tally_count];
    if (!add_totals(tally, &totals))
        return NULL;
    all->tally_count++;
    return tally;
}

/* Makes it the origin's latest. The one before takes its place, at the head of the others. */
static __attribute__((noinline)) struct tally *find_tally(struct origin *origin,
                                                          const struct facts *facts, uint32_t flags,
                                                          uint64_t variant, uint32_t acquired)
{
    struct tally **link = &origin->latest.next;
    while (*link && !is_for(*link, variant, acquired))
        link = &(*link)->next;
    struct tally *place = *link;
    if (place)
        *link = place->next;
    else if (!(place = add_tally(origin, facts, flags, acquired)))
        return &all->mixed[facts->kind];
    struct tally before = origin->latest;
    origin->latest = *place;
    origin->latest.variant = variant;
    origin->latest.acquired = acquired;
    origin->latest.next = before.totals ? place : NULL;
    *place = before;
    return &origin->latest;
}

static uint64_t variant_of(const struct facts *facts, uint32_t flags)
{
    return (uint64_t)flags << 40 | (uint64_t)facts->kind << 32 | (uint64_t)facts->reason << 24 |
           (uint64_t)facts->stream_kind << 16 | (uint64_t)facts->dst_memory << 8 |
           facts->src_memory;
}

struct record_tally *tallies_latest(const struct origin *origin, const struct facts *facts,
                                    uint32_t flags)
{
    return origin->latest.variant == variant_of(facts, flags) ? origin->latest.totals : NULL;
}

struct tally *tallies_count(struct origin *origin, const struct facts *facts, uint32_t flags,
                            uint32_t acquired, uint64_t duration)
{
    uint64_t variant = variant_of(facts, flags);
    struct tally *tally = &origin->latest;
    if (!is_for(tally, variant, acquired))
        tally = find_tally(origin, facts, flags, variant, acquired);
    struct record_tally *totals = tally->totals;
    totals->calls++;
    totals->bytes += facts->bytes;
    totals->time += duration;
    totals->paid += facts->paid;
    if (duration > totals->longest)
        totals->longest = duration;
    return tally;
}
