/* Sends a default-stream write to another blocking stream, so that it is no barrier, and keeps the
 * order that the barrier gave wherever a program within its mode's contract could tell.
 *
 * The functions that surround forwarded calls take a NULL route. No lock is held between a _before
 * and its _after, so the program's own call never runs under one. */
#ifndef ASYNCFILL_ORDER_ROUTE_H
#define ASYNCFILL_ORDER_ROUTE_H

#include "order/lanes.h"
#include "track/uses.h"

struct route;

struct route_ticket {
    uint64_t epoch, floor, serial, clock, prunes;
    bool covers;
};

/* For the current context. Free it once that has ended. */
struct route *route_create(struct context *context);
void route_free(struct route *route);

void route_stream_created(struct route *route, struct stream *stream);
void route_stream_destroyed(struct route *route, struct stream *stream);

/* Around work in the legacy or a blocking stream. With `covers`, its end tells the program that
 * everything before the last barrier has ended. Call _after only if the work was submitted;
 * `barrier` says that it is certain to be real work, which in the legacy stream orders the work on
 * its two sides. */
struct route_ticket route_before(struct route *route, struct stream *stream,
                                 const struct uses *uses, bool covers);
void route_after(struct route *route, struct stream *stream, const struct uses *uses,
                 struct route_ticket ticket, bool barrier);

/* In place of _after, for work that `covers` and that ended within its call. Barriers that other
 * threads made meanwhile came after it. */
void route_ended(struct route *route, const struct stream *stream, struct route_ticket ticket);

/* Whether a blocking stream has had work since the last real barrier. If not, one costs nothing. */
bool route_is_active(const struct route *route);

/* Whether a barrier has been dropped since then. */
bool route_has_dropped(const struct route *route);
bool route_ever_dropped(const struct route *route);

/* Picks the stream for a write and orders it, or says why the barrier stays. The stream is not
 * destroyed before _after. */
enum reason route_write_before(struct route *route, const struct uses *uses, struct stream **stream,
                               struct route_ticket *ticket);
void route_write_after(struct route *route, struct stream *stream, const struct uses *uses,
                       struct route_ticket ticket, bool skips_wait);

/* Around a synchronise or query of a stream, or with NULL, of the context. Call _after only if it
 * found the work ended. */
struct route_ticket route_wait_before(struct route *route);
void route_wait_after(struct route *route, struct stream *stream, struct route_ticket ticket);

/* Inside those, for a stream. Where the stream ends with work of ours, `instead` is
 * the event to ask in its place. Always call _end with the answer: it adds that for other streams'
 * work before the dropped barriers, which the stream would have been behind. */
struct route_cover {
    CUevent instead;
    struct route *route;
    int lane;
    uint64_t clock;
    struct span span;
    struct marker *own;
};
struct route_cover route_cover_begin(struct route *route, const struct stream *stream,
                                     struct route_ticket ticket);
CUresult route_cover_end(const struct route_cover *cover, CUresult result, bool only_asks);

/* Around a call that may submit anything to the legacy stream of any context, or to any stream. */
void route_unplaced_before(bool any_stream);
void route_unplaced_after(bool any_stream);

/* How often, in any context, a kernel has had to follow another stream's on one allocation. */
uint64_t route_kernel_waits(void);

/* The markers that a routed debt waits for. The caller lets go of them. */
size_t route_owed(struct route *route, struct marker *markers[LANES_MAX]);
void route_paid(struct route *route);

#endif
