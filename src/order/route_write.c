/* Drops a write's barrier, by choosing another stream for it. */
#include "base/driver.h"
#include "base/rules.h"
#include "order/route_state.h"
#include "track/process.h"

static struct stream *side_stream(struct route *route)
{
    struct stream *side = &route->side;
    if (!side->handle && driver.stream_create(&side->handle, CU_STREAM_DEFAULT) != CUDA_SUCCESS)
        side->handle = NULL;
    return side->handle && (side->lane >= 0 || lanes_add(&route->lanes, side)) ? side : NULL;
}

/* The thread's current stream if it is idle or the write has to follow it anyway; else another
 * stream that it has to follow; else the side stream, which therefore seldom waits. */
static struct stream *choose(struct route *route, const struct conflicts *conflicts)
{
    const struct lanes *lanes = &route->lanes;
    const void *current = self.chosen_stream ? self.chosen_stream : self.last_stream;
    struct stream *followed = NULL;
    for (int index = 0; index < lanes->count; index++) {
        const struct lane *lane = &lanes->lane[index];
        bool follows = conflicts->lanes >> index & 1;
        if (!lane->stream || lane->waiters)
            continue;
        if (lane->stream->handle == current &&
            (follows || (!conflicts->lanes && lane->last <= lane->finished)))
            return lane->stream;
        if (follows && (!followed || followed == &route->side))
            followed = lane->stream;
    }
    return followed ? followed : side_stream(route);
}

static enum reason place_write(struct route *route, const struct uses *uses, struct stream **stream)
{
    if (route->laneless)
        return REASON_MANY_STREAMS;
    if (route->unreadable ||
        ((route_cannot_read(route, uses) || process_has(PROCESS_HIDDEN_USES)) &&
         rule(ROUTE_UNREADABLE)))
        return REASON_UNREADABLE;
    /* A write that could not be noted would not be waited for. */
    if (!touches_have_room(&route->touches, &route->lanes, uses->count))
        return REASON_UNREADABLE;
    /* Each stream must be able to answer for the program's work there without ours. */
    route->seals_left = SEALS_AHEAD;
    if (!route->dropped &&
        (route->per_thread_at > route->waited || !lanes_can_borrow(&route->lanes)) &&
        rule(ROUTE_OWN_WORK))
        return REASON_OTHER_STREAMS;
    process_note(PROCESS_ROUTED);
    if (process_keeps_order())
        return REASON_THREADS;
    struct conflicts conflicts;
    route->dropped = ++route->lanes.epoch;
    touches_conflicts(&route->touches, &route->lanes, uses, &conflicts);
    *stream = choose(route, &conflicts);
    if (!*stream)
        return REASON_MANY_STREAMS;
    route_order(route, *stream, uses, false);
    lanes_borrow(&route->lanes, (*stream)->lane);
    route->lanes.lane[(*stream)->lane].writers++;
    return REASON_NONE;
}

enum reason route_write_before(struct route *route, const struct uses *uses, struct stream **stream,
                               struct route_ticket *ticket)
{
    lock(route);
    enum reason reason = place_write(route, uses, stream);
    *ticket = ticket_of(route);
    unlock(route);
    return reason;
}

void route_write_after(struct route *route, struct stream *stream, const struct uses *uses,
                       struct route_ticket ticket, bool skips_wait)
{
    lock(route);
    route_confirm(route, stream, uses, ticket);
    route->lanes.lane[stream->lane].writers--;
    atomic_store_explicit(&route->ever_dropped, true, memory_order_relaxed);
    if (skips_wait)
        route->lanes.owed = route->lanes.epoch;
    route->dropped = ++route->lanes.epoch;
    unlock(route);
}
