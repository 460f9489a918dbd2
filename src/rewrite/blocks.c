#include "rewrite/blocks.h"

#include "base/options.h"
#include "base/rules.h"
#include "track/process.h"

/* From this many wasted releases on, each brings a pause twice as long as the last. */
enum {
    WASTED_MAX = 4,
    PAUSE_LEAST = 64,
    DOUBLINGS_MAX = 12
};

static bool has_room(const struct blocks *blocks, uint64_t bytes)
{
    return blocks->bytes + (rule(SLACK_BOUNDED) ? *blocks->slack : 0) + bytes <= blocks->cap;
}

/* Its own slack is counted already. */
static bool can_hold(const struct blocks *blocks, const struct block *block)
{
    return blocks->count < BLOCKS_MAX && has_room(blocks, block->used);
}

static enum reason check(const struct call *call)
{
    const struct region *region = &call->release.region;
    if (!region->variety || region->begin != call->facts.dst || region->context != call->context)
        return REASON_NOT_PLAIN;
    if (region->shared && rule(KEPT_UNSHARED))
        return REASON_SHARED;
    return region->identified && rule(KEPT_IDENTITY) ? REASON_IDENTITY : REASON_NONE;
}

enum reason blocks_admit(struct blocks *blocks, const struct call *call, struct block *block)
{
    const struct region *region = &call->release.region;
    enum reason reason = check(call);
    if (reason)
        return reason;
    uint64_t used = region->end - region->begin;
    *block = (struct block){region->begin, used + region->slack, used, .variety = region->variety};
    spin_lock(&blocks->lock);
    if (block->capacity > blocks->cap) {
        reason = REASON_TOO_LARGE;
    } else if (blocks->resting || blocks->pause) {
        blocks->pause -= blocks->pause > 0;
        blocks->recent[blocks->recent_count++ % BLOCKS_RECENT] = size_class_top(used);
        reason = REASON_NO_GAIN;
    } else if (!can_hold(blocks, block)) {
        blocks->resting = !blocks->reused;
        reason = REASON_CACHE_FULL;
    }
    spin_unlock(&blocks->lock);
    return reason;
}

bool blocks_have_room(struct blocks *blocks, uint64_t bytes)
{
    spin_lock(&blocks->lock);
    bool has = has_room(blocks, bytes);
    spin_unlock(&blocks->lock);
    return has;
}

bool blocks_put(struct blocks *blocks, const struct block *block)
{
    process_note(PROCESS_HOLDS);
    spin_lock(&blocks->lock);
    bool kept = can_hold(blocks, block) && allocations_keep(block->address);
    if (kept) {
        blocks->list[blocks->count] = *block;
        blocks->list[blocks->count++].misses = blocks->misses;
        blocks->bytes += block->capacity;
        size_classes_note_free(&blocks->classes, block->used);
    }
    spin_unlock(&blocks->lock);
    return kept;
}

static uint64_t largest_for(struct blocks *blocks, uint64_t bytes, bool spares_memory)
{
    return option(OPTION_SIZE_CLASSES)
               ? size_classes_largest(&blocks->classes, bytes, spares_memory)
               : bytes;
}

/* A library that has retired could not hide slack, so either it or this thread sees the other. */
static bool may_leave_slack(void)
{
    process_note(PROCESS_ROUNDED);
    return !process_has_stopped();
}

struct offer blocks_take(struct blocks *blocks, uint64_t bytes, unsigned variety, uint64_t zeroed,
                         bool spares_memory)
{
    struct offer offer = {0};
    if (bytes > blocks->cap)
        return offer;
    struct block *best = NULL;
    spin_lock(&blocks->lock);
    uint64_t largest = largest_for(blocks, bytes, spares_memory);
    for (struct block *at = blocks->list; at < blocks->list + blocks->count; at++) {
        if (at->capacity < bytes || at->capacity > largest ||
            (at->variety != variety && rule(KEPT_FLAGS)))
            continue;
        if (at->zeroing > zeroed && rule(KEPT_CLEAN))
            offer.is_zeroing = true;
        else if (!best || at->capacity <= best->capacity)
            best = at;
    }
    if (best && (best->capacity == bytes || may_leave_slack())) {
        offer.block = *best;
        *best = blocks->list[--blocks->count];
        blocks->bytes -= offer.block.capacity;
        blocks->reused = true;
        blocks->wasted = 0;
        size_classes_note_allocation(&blocks->classes, bytes);
        allocations_reuse(offer.block.address, bytes);
    }
    blocks->misses += !best && !offer.is_zeroing;
    for (size_t i = 0; i < BLOCKS_RECENT && blocks->resting; i++)
        blocks->resting = blocks->recent[i] != size_class_top(bytes);
    spin_unlock(&blocks->lock);
    return offer;
}

uint64_t blocks_rounding(struct blocks *blocks, uint64_t bytes, bool spares_memory)
{
    if (bytes > blocks->cap)
        return 0;
    spin_lock(&blocks->lock);
    uint64_t slack = largest_for(blocks, bytes, spares_memory) - bytes;
    bool pays = size_classes_note_allocation(&blocks->classes, bytes) && slack && !blocks->pause &&
                bytes + slack <= blocks->cap && has_room(blocks, slack);
    spin_unlock(&blocks->lock);
    return pays && may_leave_slack() ? slack : 0;
}

static void note_release(struct blocks *blocks)
{
    if (!blocks->reused) {
        blocks->wasted += blocks->wasted < WASTED_MAX + DOUBLINGS_MAX;
        if (blocks->wasted >= WASTED_MAX)
            blocks->pause = (uint64_t)PAUSE_LEAST << (blocks->wasted - WASTED_MAX);
    }
    blocks->reused = false;
}

static size_t take_many(struct blocks *blocks, struct block taken[BLOCKS_MAX], uint64_t zeroed,
                        bool only_stale)
{
    size_t count = 0;
    spin_lock(&blocks->lock);
    for (size_t i = blocks->count; i-- > 0;) {
        struct block *block = &blocks->list[i];
        if (block->zeroing > zeroed || (only_stale && block->misses == blocks->misses))
            continue;
        taken[count++] = *block;
        blocks->bytes -= block->capacity;
        *block = blocks->list[--blocks->count];
    }
    if (count)
        note_release(blocks);
    spin_unlock(&blocks->lock);
    return count;
}

size_t blocks_take_all(struct blocks *blocks, struct block taken[BLOCKS_MAX], uint64_t zeroed)
{
    return take_many(blocks, taken, zeroed, false);
}

size_t blocks_take_stale(struct blocks *blocks, struct block taken[BLOCKS_MAX], uint64_t zeroed)
{
    return take_many(blocks, taken, zeroed, true);
}
