#include "track/call.h"

#include "base/hot.h"
#include "base/options.h"
#include "base/rules.h"
#include "track/addresses.h"
#include "track/process.h"

/* Addresses are looked for in uploads up to this size, or up to COPY_MAX if that is more. */
enum {
    SENT_MAX = 64 << 10
};

HOT void facts_describe(struct facts *facts, const struct context *context,
                        const struct stream *stream)
{
    if (stream) {
        facts->stream_kind = stream->kind;
        facts->stream = stream->id;
    }
    if (context) {
        facts->context = context->id;
        facts->blocking_streams = context->blocking_streams;
        facts->sleeps = context->sleeps;
    }
    facts->capturing = process.captures != 0;
}

static bool can_read_source(const struct call *call, const struct copy *copy)
{
    /* Managed memory may be the device's just now, write-combined memory is too slow to read, and
     * the gaps between rows may not be mapped. */
    if (!region_is_host(&copy->src.region) || copy->src.region.unreadable ||
        copy->src.extent != call->facts.bytes)
        return false;
    if (call_is_blocking(call) || !call->stream)
        return true;
    /* A graph reads the source at each launch. */
    if (stream_in_capture(call->stream))
        return false;
    if (copy->src.region.kind != MEMORY_PINNED)
        return true;
    /* Earlier work may fill a pinned one first, or hold the copy back until the host has. */
    struct pending_work pending = work_pending(call->context, NULL);
    return !pending.opaque_unfinished &&
           !(pending.reaching_unfinished && option(OPTION_MODE) >= MODE_OVERLAP) &&
           !allocations_device_may_write(call->context, call->facts.src, call->facts.bytes);
}

/* An address in device memory was noted on its way there, or is one that a kernel stored. */
void call_note_copy(const struct call *call)
{
    const struct copy *copy = &call->copy;
    const struct facts *facts = &call->facts;
    /* What is on record as pinned may be device memory by now, which the host cannot read. */
    if (process_has(PROCESS_CALLS_UNSEEN) || !addresses_are_watched())
        return;
    if (copy->dst.region.kind == MEMORY_PINNED && call->context && !call_is_blocking(call) &&
        facts->bytes)
        allocations_note_device_write(call->context, facts->dst, copy->dst.extent);
    if (!addresses_fit(facts->dst, facts->bytes) ||
        (facts->bytes > SENT_MAX && facts->bytes > option(OPTION_COPY_MAX)) ||
        copy->dst.region.kind == MEMORY_PAGEABLE || region_is_plain(&copy->src.region) ||
        copy->src.region.kind == MEMORY_OTHER)
        return;
    if (can_read_source(call, copy))
        addresses_sent((const void *)facts->src, facts->bytes, facts->dst);
    else if (rule(ROUTE_UNREAD_SOURCE))
        process_hide_addresses();
}
