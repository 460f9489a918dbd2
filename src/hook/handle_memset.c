/* Memsets. One of no bytes does nothing and waits for nothing. */
#include "base/hot.h"
#include "base/rules.h"
#include "hook/entries.h"
#include "hook/fast_memset.h"
#include "record/advice.h"
#include "rewrite/kernel_memset.h"
#include "track/addresses.h"

static uint64_t extent_of(uint64_t dst, const struct memset *memset)
{
    uint64_t extent = 0;
    if (((dst | memset->pitch) & (memset->size - 1)) ||
        (memset->height > 1 && memset->pitch < memset->width) ||
        __builtin_mul_overflow(memset->pitch, memset->height - 1, &extent) ||
        __builtin_add_overflow(extent, memset->width, &extent))
        return UINT64_MAX;
    return extent;
}

static void decode(struct call *call, bool is_plane)
{
    struct facts *facts = &call->facts;
    struct memset *memset = &call->memset;
    facts->dst = call_word(call, 0);
    memset->size = traits_element(call->traits);
    memset->value = call_unsigned(call, is_plane ? 2 : 1);
    memset->height = is_plane ? call_word(call, 4) : 1;
    memset->pitch = is_plane ? call_word(call, 1) : 0;
    memset->repeats = REPEATS_NEVER;
    if (__builtin_mul_overflow(call_word(call, is_plane ? 3 : 2), memset->size, &memset->width) ||
        __builtin_mul_overflow(memset->width, memset->height, &facts->bytes))
        facts->effect = EFFECT_OPAQUE;
    else if (!facts->bytes)
        facts->effect = EFFECT_NONE;
    if (facts->effect != EFFECT_SUBMITS)
        return;
    call->operation = OPERATION_MEMSET;
    memset->extent = extent_of(facts->dst, memset);
    memset->region = allocations_classify(facts->dst);
    facts->dst_memory = memset->region.kind;
    uses_start(&call->uses, USER_COPY);
    uses_add_bytes(&call->uses, &memset->region, facts->dst, memset->extent);
    call->submission = (struct submission){.uses = &call->uses, .barrier = true};
    if (!region_is_plain(&memset->region)) {
        /* It may hold the host, which may then read anything. */
        call->submission.covers = true;
        call->submission.work.hazard = rule(LISTED_COPIES) ? REASON_UNLISTED : REASON_NONE;
    }
}

static HOT void decode_line(struct call *call)
{
    decode(call, false);
}

static void decode_plane(struct call *call)
{
    decode(call, true);
}

static void track(struct call *call)
{
    const struct memset *memset = &call->memset;
    if (call->operation && memset->value && addresses_fit(call->facts.dst, memset->size))
        addresses_sent(&memset->value, memset->size, call->facts.dst);
}

static void before_line(struct call *call)
{
    if (call->operation && !advice_wants_write(call))
        call->memset.repeats = memset_repeats(call);
    call->submission.work.routine = call->memset.repeats != REPEATS_NEVER;
}

static void after_line(struct call *call)
{
    if (call->memset.repeats && call_succeeded(call))
        fast_path_allow_memsets(call);
}

static void after_plane(struct call *call)
{
    if (call->facts.reason == REASON_REWRITTEN && call->stream->kind == STREAM_LEGACY)
        fast_path_allow_slices(call);
}

const struct handler memset_handler = {.decode = decode_line,
                                       .track = track,
                                       .before = before_line,
                                       .after = after_line,
                                       .needs = NEEDED_AT_PADDING};
const struct handler memset_2d_handler = {
    .decode = decode_plane, .track = track, .after = after_plane, .needs = NEEDED_NEAR_PADDING};
