/* Answers the program's waits as its streams would have, had no barrier been dropped. */
#include "base/driver.h"
#include "base/rules.h"
#include "order/route_state.h"
#include "track/process.h"

/* The driver puts a blocking stream behind a barrier only with its next work, so waiting on the
 * stream covered the barriers before the program's latest work there, and no later one. */
struct route_cover route_cover_begin(struct route *route, const struct stream *stream,
                                     struct route_ticket ticket)
{
    struct route_cover cover = {0};
    if (!route || !stream || stream_in_capture(stream))
        return cover;
    /* Once calls go round the hooks, any stream may have work that we know nothing of. */
    bool sees_all = !process_has(PROCESS_CALLS_UNSEEN);
    if (stream->kind == STREAM_PER_THREAD && sees_all && route->unfinished &&
        route_per_thread_is_idle(route))
        cover.instead = route->no_work;
    if (stream->lane < 0)
        return cover;
    lock(route);
    struct lanes *lanes = &route->lanes;
    if (stream->lane >= 0) {
        struct lane *lane = &lanes->lane[stream->lane];
        cover = (struct route_cover){
            .route = route, .lane = stream->lane, .clock = ticket.clock, .span = lane->covered};
        if (lane->borrowed && sees_all && route->unfinished) {
            cover.own = marker_hold(lane->own);
            cover.instead = cover.own ? cover.own->event : route->no_work;
        }
        lane->waiters++;
        lanes->waiters++;
        if (lanes->awaited_before < cover.span.before)
            lanes->awaited_before = cover.span.before;
    }
    unlock(route);
    return cover;
}

static void note_finished(struct lane *lane, const struct marker *marker)
{
    if (lane->finished < marker_epoch(marker))
        lane->finished = marker->epoch;
}

/* Gives up the lock meanwhile. */
static CUresult await_lane(struct route *route, int index, struct span span, bool only_asks)
{
    struct marker *marker = marker_hold(lanes_marker(&route->lanes, index, span));
    if (!marker)
        return CUDA_SUCCESS;
    unlock(route);
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = (only_asks ? driver.event_query : driver.event_synchronize)(marker->event);
    /* After a fault this fails too; after anything else it is a second way to wait. */
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY) {
        struct context_switch entered = context_enter(route->context);
        result = (only_asks ? driver.stream_query : driver.stream_synchronize)(CU_STREAM_LEGACY);
        context_leave(entered);
    }
    capture_restore(mode);
    lock(route);
    if (result == CUDA_SUCCESS)
        note_finished(&route->lanes.lane[index], marker);
    marker_let_go(marker);
    return result;
}

/* By now the other lanes' work is usually known to be over, which saves calls to the driver. */
CUresult route_cover_end(const struct route_cover *cover, CUresult result, bool only_asks)
{
    struct route *route = cover->route;
    if (!route)
        return result;
    struct lanes *lanes = &route->lanes;
    lock(route);
    if (result == CUDA_SUCCESS)
        note_finished(&lanes->lane[cover->lane], cover->own);
    marker_let_go(cover->own);
    lanes->lane[cover->lane].waiters--;
    for (int other = 0; other < lanes->count && result == CUDA_SUCCESS; other++)
        if (other != cover->lane && rule(ROUTE_MADE_GOOD))
            result = await_lane(route, other, cover->span, only_asks);
    if (result == CUDA_SUCCESS && !cover->instead)
        lanes_end(lanes, cover->lane, cover->clock);
    if (!--lanes->waiters)
        lanes->awaited_before = 0;
    unlock(route);
    return result;
}

struct route_ticket route_wait_before(struct route *route)
{
    if (!route || !route->unfinished)
        return (struct route_ticket){0};
    lock(route);
    struct route_ticket ticket = ticket_of(route);
    unlock(route);
    return ticket;
}

void route_wait_after(struct route *route, struct stream *stream, struct route_ticket ticket)
{
    if (!ticket.epoch)
        return;
    lock(route);
    struct lanes *lanes = &route->lanes;
    if (!stream || stream->kind == STREAM_LEGACY) {
        for (int index = 0; index < lanes->count; index++)
            lanes_end(lanes, index, ticket.clock);
        route->unfinished = route->serial != ticket.serial;
        if (route->waited < ticket.serial)
            route->waited = ticket.serial;
        route_raise_floor(route, ticket);
    } else if (stream->lane >= 0 && lanes->lane[stream->lane].entered_at <= ticket.clock) {
        lanes->lane[stream->lane].finished = lanes->lane[stream->lane].last;
    }
    unlock(route);
}

size_t route_owed(struct route *route, struct marker *markers[LANES_MAX])
{
    size_t count = 0;
    lock(route);
    struct span span = {0, route->lanes.owed + 1};
    /* Work below the floor may have no marker, but the routed write itself is behind it. */
    for (int index = 0; index < route->lanes.count; index++)
        if ((markers[count] = marker_hold(lanes_marker(&route->lanes, index, span))))
            count++;
    unlock(route);
    return count;
}

void route_paid(struct route *route)
{
    lock(route);
    route->lanes.owed = 0;
    unlock(route);
}
