#include "record/serial.h"

#include "base/hot.h"

static uint64_t end_chain(struct chain *chain)
{
    uint64_t length = most(chain->longest * WHOLE_GPU, chain->width);
    chain->lanes = chain->longest = chain->width = 0;
    return length;
}

static void extend_chain(struct chain *chain, unsigned lane, uint64_t count, uint64_t width)
{
    chain->counts[lane] = (chain->lanes >> lane & 1 ? chain->counts[lane] : 0) + (uint32_t)count;
    chain->lanes |= 1ULL << lane;
    chain->longest = most(chain->longest, chain->counts[lane]);
    chain->width += width;
}

static void note_stream(struct record_tally *totals, uint32_t stream)
{
    for (size_t i = 0; i < RECORD_STREAMS_MAX; i++) {
        if (!totals->streams[i])
            totals->streams[i] = stream;
        if (totals->streams[i] == stream)
            return;
    }
    totals->more_streams = 1;
}

static void note_streams(struct record_tally *totals, const struct order *order, uint64_t lanes)
{
    for (; lanes; lanes &= lanes - 1)
        note_stream(totals, order->lanes[__builtin_ctzll(lanes)].stream);
}

static void blame(struct serial_span *span, struct record_tally *totals)
{
    totals->serialising++;
    size_t index = 0;
    while (index < span->count && span->sites[index].totals != totals)
        index++;
    if (index == SPAN_SITES)
        return;
    if (index == span->count)
        span->sites[span->count++] = (struct culprit){.totals = totals};
    span->sites[index].calls++;
}

void serial_barrier(struct serial_span *span, const struct order *order,
                    const struct timed_call *call)
{
    if (span->passed) {
        span->barrier_count = span->before = span->noted = 0;
        span->passed = false;
    }
    span->before |= order->busy & order->blocking;
    span->length += end_chain(&span->since_barrier);
    if (!span->before)
        return;
    if (call->facts->kind == KIND_LAUNCH) { /* itself work that was kept apart */
        blame(span, call->totals);
        note_streams(call->totals, order, span->before);
        span->passed = true;
        span->barrier_count = 0;
    } else if (span->barrier_count < BARRIER_SITES) {
        span->barriers[span->barrier_count++] = call->totals;
    }
}

void serial_work(struct serial_span *span, const struct order *order, unsigned lane)
{
    uint64_t bit = 1ULL << lane;
    span->passed = true;
    if (!(span->before & ~bit) || span->noted & bit)
        return;
    for (size_t i = 0; i < span->barrier_count; i++) {
        if (!span->noted)
            blame(span, span->barriers[i]);
        note_streams(span->barriers[i], order, span->noted ? bit : span->before | bit);
    }
    span->noted |= bit;
}

void serial_kernel(struct serial_span *span, const struct timed_call *call, unsigned lane,
                   uint64_t width)
{
    if (!span->start) {
        span->start = call->flags & TALLY_FIRST_LAUNCH ? call->end : call->start;
        span->blocked = 0;
        span->lost = (struct loss){0};
    }
    serial_more_kernels(span, lane, 1, width);
}

HOT void serial_more_kernels(struct serial_span *span, unsigned lane, uint64_t count,
                             uint64_t width)
{
    span->kernels += count;
    extend_chain(&span->whole, lane, count, width);
    if (lane == LEGACY_LANE)
        span->length += count * WHOLE_GPU;
    else
        extend_chain(&span->since_barrier, lane, count, width);
}

HOT void serial_close(struct serial_span *span, uint64_t now)
{
    uint64_t with = span->length + end_chain(&span->since_barrier);
    uint64_t without = end_chain(&span->whole);
    if (span->count && span->start) {
        uint64_t busy = excess(excess(now, span->start), span->lost.idle);
        uint64_t recoverable = least(share(busy, excess(with, without), with),
                                     excess(span->blocked, span->lost.recoverable));
        uint64_t calls = 0;
        for (size_t i = 0; i < span->count; i++)
            calls += span->sites[i].calls;
        for (size_t i = 0; i < span->count; i++)
            span->sites[i].totals->serial_recoverable +=
                share(recoverable, span->sites[i].calls, calls);
    }
    span->start = span->kernels = span->length = span->count = 0;
    span->barrier_count = span->before = span->noted = 0;
}
