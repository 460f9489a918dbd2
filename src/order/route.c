/* Keeps the program's own work in order across dropped barriers. */
#include "base/driver.h"
#include "base/hot.h"
#include "base/options.h"
#include "base/rules.h"
#include "order/route_state.h"
#include "track/process.h"

#include <stdlib.h>

enum {
    CONTEXTS_REMEMBERED = 8
};

/* A per-thread stream has no lane, since no other thread could record an event in it. A thread has
 * one in each context. */
static THREAD_LOCAL struct per_thread {
    uint32_t context;
    bool idle;          /* but for those waits of ours */
    uint64_t dropped;   /* it is behind the work before this epoch */
    uint64_t worked_at; /* the serial of its latest work, or a later one; 0 if it has had none */
} per_thread[CONTEXTS_REMEMBERED];

static _Atomic uint64_t kernel_waits;

struct route *route_create(struct context *context)
{
    struct route *route = calloc(1, sizeof *route);
    if (!route || driver.event_create(&route->no_work, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS) {
        free(route);
        return NULL;
    }
    route->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    route->context = context;
    route->side = (struct stream){.context = context, .kind = STREAM_BLOCKING, .lane = -1};
    route->lanes.epoch = 1;
    route->seals_left = SEALS_AHEAD;
    return route;
}

void route_free(struct route *route)
{
    for (int index = 0; route && index < route->lanes.count; index++) {
        markers_free(route->lanes.lane[index].newest);
        markers_free(route->lanes.lane[index].own_markers);
    }
    free(route);
}

void route_count_work(struct route *route, bool unreadable)
{
    route->serial++;
    if (!route->active) {
        route->active = route->unfinished = true;
        process_invalidate();
    }
    if (unreadable && rule(ROUTE_UNREADABLE))
        route->unreadable = route->serial;
}

void route_stream_created(struct route *route, struct stream *stream)
{
    if (!route || stream->kind != STREAM_BLOCKING)
        return;
    lock(route);
    route->laneless += !lanes_add(&route->lanes, stream);
    unlock(route);
}

void route_stream_destroyed(struct route *route, struct stream *stream)
{
    if (!route || stream->kind != STREAM_BLOCKING)
        return;
    lock(route);
    int index = stream->lane;
    while (index >= 0 && route->lanes.lane[index].writers) {
        unlock(route);
        spin_until_zero(&route->lanes.lane[index].writers);
        lock(route);
    }
    if (index < 0) {
        route->laneless -= route->laneless > 0;
    } else {
        lanes_remove(&route->lanes, stream);
        /* Its last work can no longer be given a marker. */
        if (!lanes_is_settled(&route->lanes, index, route->lanes.lane[index].last))
            route_count_work(route, true);
    }
    unlock(route);
}

bool route_cannot_read(const struct route *route, const struct uses *uses)
{
    if (uses->unreadable)
        return true;
    if (uses->user != USER_KERNEL)
        return uses->escaped;
    /* In force, only writes to an escaped allocation keep their barrier. That leaves those that
     * were routed before it escaped. */
    bool reaches_escaped = option(OPTION_MODE) == MODE_FORCE
                               ? route->escapes != allocations_escapes()
                               : allocations_escaped();
    return process_has(PROCESS_HIDDEN_USES) || process_has(PROCESS_ALWAYS_REACHED) ||
           process_has(PROCESS_HOST_POINTERS) || reaches_escaped;
}

/* If a stream with work gives up its place, any that comes there later may have had some. */
static struct per_thread *per_thread_in(const struct route *route)
{
    uint32_t context = route->context->id;
    struct per_thread *own = &per_thread[context % CONTEXTS_REMEMBERED];
    if (own->context != context)
        *own = (struct per_thread){context, .worked_at = own->worked_at ? UINT64_MAX : 0};
    return own;
}

bool route_per_thread_is_idle(const struct route *route)
{
    return per_thread_in(route)->idle && rule(ROUTE_OWN_WORK);
}

void route_cover_per_thread(struct route *route)
{
    struct per_thread *own = per_thread_in(route);
    if (!route->dropped || own->dropped == route->dropped ||
        stream_in_capture(&route->context->per_thread))
        return;
    own->idle = own->worked_at <= route->waited || route->per_thread_at <= route->waited;
    own->dropped = route->dropped;
    lanes_cover(&route->lanes, &route->context->per_thread);
}

static void follow(struct route *route, const struct stream *stream,
                   const struct conflicts *conflicts)
{
    for (uint64_t rest = conflicts->lanes; rest; rest &= rest - 1) {
        int other = __builtin_ctzll(rest);
        if (lanes_wait(&route->lanes, stream, other, conflicts->epoch[other]) &&
            (conflicts->kernel_lanes >> other & 1))
            kernel_waits++;
    }
}

static void note_work(struct route *route, const struct stream *stream, const struct uses *uses,
                      bool unreadable)
{
    route_count_work(route, unreadable ||
                                !touches_add(&route->touches, &route->lanes, stream->lane, uses));
}

void route_order(struct route *route, const struct stream *stream, const struct uses *uses,
                 bool covers)
{
    struct conflicts conflicts;
    bool unreadable = route_cannot_read(route, uses);
    lanes_enter(&route->lanes, stream->lane);
    if ((covers && rule(ROUTE_MADE_GOOD)) || (unreadable && rule(ROUTE_UNREADABLE))) {
        lanes_cover(&route->lanes, stream);
    } else {
        touches_conflicts(&route->touches, &route->lanes, uses, &conflicts);
        follow(route, stream, &conflicts);
    }
    note_work(route, stream, uses, unreadable);
}

void route_seal(struct route *route)
{
    process_invalidate(); /* first, since a repeat that lands behind a marker must be counted */
    if (route->dropped)
        lanes_seal_all(&route->lanes);
    /* A marker behind legacy work that was not seen would make its stream wait for that. */
    if (!route->active || !route->seals_left || process_has(PROCESS_CALLS_UNSEEN))
        return;
    route->seals_left -= !route->dropped;
    lanes_mark_own(&route->lanes);
}

static struct route_ticket barrier_before(struct route *route)
{
    if (!route->active)
        return (struct route_ticket){0};
    lock(route);
    route_seal(route);
    struct route_ticket ticket = ticket_of(route);
    unlock(route);
    return ticket;
}

void route_raise_floor(struct route *route, struct route_ticket ticket)
{
    struct lanes *lanes = &route->lanes;
    if (route->unreadable <= ticket.serial)
        route->unreadable = 0;
    if (route->serial == ticket.serial) {
        lanes->floor = lanes->epoch++;
        route->dropped = 0;
        route->escapes = allocations_escapes();
        route->active = false;
    } else if (lanes->floor < ticket.epoch - 1) {
        lanes->floor = ticket.epoch - 1;
    }
    touches_prune(&route->touches, lanes);
    process_invalidate();
}

HOT struct route_ticket route_before(struct route *route, struct stream *stream,
                                     const struct uses *uses, bool covers)
{
    if (!route)
        return (struct route_ticket){0};
    if (stream->kind == STREAM_LEGACY)
        return barrier_before(route);
    if (!route->dropped && (stream->lane < 0 || uses->unreadable))
        return (struct route_ticket){0}; /* nothing to follow, and nothing to learn */
    /* Captured work does not run, and can wait for nothing outside its graph. */
    if (stream_in_capture(stream))
        return (struct route_ticket){0};
    lock(route);
    if (stream->lane >= 0)
        route_order(route, stream, uses, covers);
    else if (stream->kind != STREAM_PER_THREAD)
        lanes_cover(&route->lanes, stream);
    else if (rule(ROUTE_UNREADABLE))
        route_cover_per_thread(route);
    struct route_ticket ticket = ticket_of(route);
    ticket.covers = covers && stream->lane >= 0;
    unlock(route);
    return ticket;
}

void route_confirm(struct route *route, const struct stream *stream, const struct uses *uses,
                   struct route_ticket ticket)
{
    bool unreadable = stream->lane < 0 || route_cannot_read(route, uses);
    if (stream->lane >= 0)
        lanes_enter(&route->lanes, stream->lane);
    if (ticket.epoch &&
        (ticket.epoch != route->lanes.epoch || ticket.prunes != route->touches.prunes))
        note_work(route, stream, uses, unreadable);
    else
        route_count_work(route, unreadable);
}

void route_give_back(struct route *route, const struct stream *stream, uint64_t floor)
{
    struct lanes *lanes = &route->lanes;
    if (stream_in_capture(stream))
        return;
    if (stream->lane >= 0) {
        struct lane *lane = &lanes->lane[stream->lane];
        lane->covered = (struct span){floor, lanes->epoch};
        lane->own_at = ++lanes->clock;
        lanes_give_back(lanes, stream->lane);
    } else if (stream->kind == STREAM_PER_THREAD) {
        struct per_thread *own = per_thread_in(route);
        route->per_thread_at = own->worked_at = route->serial;
        own->idle = false;
    }
}

/* Work that covers is behind all that its stream has to answer for. The program can see it end, so
 * the stream must not also answer for a barrier that another thread dropped during the call. */
static void confirm_own(struct route *route, const struct stream *stream, const struct uses *uses,
                        struct route_ticket ticket, bool certain)
{
    struct lane *lane = stream->lane >= 0 ? &route->lanes.lane[stream->lane] : NULL;
    bool overtaken = lane && ticket.covers && ticket.epoch != route->lanes.epoch &&
                     lane->covered.before <= ticket.epoch;
    route_confirm(route, stream, uses, ticket);
    /* The work may be ahead of a real barrier that came during the call. And a call that submits
     * nothing follows none. */
    uint64_t floor = ticket.epoch ? ticket.floor : route->lanes.floor;
    if (lane && !certain && lane->covered.from + 1 < lane->covered.before)
        floor = lane->covered.from;
    route_give_back(route, stream, floor);
    if (overtaken)
        lane->covered.from = lane->covered.before;
}

HOT void route_after(struct route *route, struct stream *stream, const struct uses *uses,
                     struct route_ticket ticket, bool barrier)
{
    if (!route || (stream->kind == STREAM_LEGACY && !ticket.epoch))
        return;
    lock(route);
    if (stream->kind != STREAM_LEGACY) {
        confirm_own(route, stream, uses, ticket, barrier || !uses->unreadable);
    } else if (barrier) {
        route_raise_floor(route, ticket);
    } else if (rule(ROUTE_OWN_WORK)) {
        route_count_work(route, true); /* markers for earlier work would now be behind this */
    }
    unlock(route);
}

void route_ended(struct route *route, const struct stream *stream, struct route_ticket ticket)
{
    lock(route);
    if (stream->lane >= 0)
        lanes_end(&route->lanes, stream->lane, ticket.clock);
    unlock(route);
}

bool route_has_dropped(const struct route *route)
{
    return route && route->dropped;
}

bool route_ever_dropped(const struct route *route)
{
    return route->ever_dropped;
}

bool route_is_active(const struct route *route)
{
    return route->active;
}

uint64_t route_kernel_waits(void)
{
    return kernel_waits;
}
