/* A device allocation takes a kept block, or is rounded up so that its block will serve others. */
#include "rewrite/allocate.h"
#include "rewrite/cache.h"
#include "rewrite/rewrite.h"
#include "track/process.h"

enum {
    ZEROING_LATENCY_NS = 200000,
    ZEROED_BYTES_PER_NS = 64 /* on the slowest cards */
};

/* 0 if it is out of range. */
static uint64_t expected_pitch(const struct cache *cache, const struct allocate_call *allocation)
{
    uint64_t pitch =
        (allocation->width + cache->pitch_unit - 1) / cache->pitch_unit * cache->pitch_unit;
    return (allocation->width | pitch | allocation->rows) <= INT32_MAX ? pitch : 0;
}

static uint64_t size_of(const struct cache *cache, const struct call *call)
{
    const struct allocate_call *allocation = &call->allocation;
    if (!allocation->pitch)
        return call->facts.bytes;
    bool is_known = cache->pitch_confirmed && !cache->pitch_refuted;
    return is_known ? expected_pitch(cache, allocation) * allocation->rows : 0;
}

enum reason reuse_screen(const struct call *call)
{
    return call->allocation.address && call->allocation.variety ? REASON_NONE : REASON_UNRELATED;
}

enum reason reuse_attempt(struct call *call)
{
    struct cache *cache = call->context->rewrites[REWRITE_cache];
    struct blocks *blocks = &cache->blocks;
    uint64_t bytes = size_of(cache, call);
    if (!bytes)
        return REASON_NONE;
    /* A program that asks how much is free may have planned on every byte. */
    bool spares_memory = process_has(PROCESS_FREE_MEMORY_ASKED) || cache->is_tight;
    unsigned variety = call->allocation.variety;
    struct offer offer = blocks_take(blocks, bytes, variety, cache->zeroing.ended, spares_memory);
    if (!offer.block.address && offer.is_zeroing) {
        bool gets_spare = cache_may_hold_spare(cache, bytes);
        zeroing_poll(&cache->zeroing,
                     gets_spare ? 0 : ZEROING_LATENCY_NS + bytes / ZEROED_BYTES_PER_NS);
        offer = blocks_take(blocks, bytes, variety, cache->zeroing.ended, spares_memory);
    }
    if (offer.block.address)
        return allocate_kept(call, &offer.block, bytes);
    return allocate_rounded(call, bytes, blocks_rounding(blocks, bytes, spares_memory));
}

/* Nothing documents the pitch, so it is foretold only while the driver has always agreed. */
void reuse_forwarded(struct call *call)
{
    const struct allocate_call *allocation = &call->allocation;
    struct cache *cache = call->context ? call->context->rewrites[REWRITE_cache] : NULL;
    uint64_t pitch = cache && allocation->pitch ? expected_pitch(cache, allocation) : 0;
    if (pitch && allocation->rows && *allocation->pitch == pitch)
        cache->pitch_confirmed = true;
    else if (pitch && allocation->rows)
        cache->pitch_refuted = true;
}
