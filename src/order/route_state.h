/* What the parts of routing share. The functions declared here need the lock held. */
#ifndef ASYNCFILL_ORDER_ROUTE_STATE_H
#define ASYNCFILL_ORDER_ROUTE_STATE_H

#include "order/route.h"
#include "order/touches.h"

#include <pthread.h>

/* Markers cost a real barrier an event for each stream, which is a waste where none is dropped. So
 * they are recorded for this many after the start, or after a write that could be routed. */
enum {
    SEALS_AHEAD = 64
};

struct route {
    /* Held while events are recorded and waited on in streams, never while the host waits. */
    pthread_mutex_t lock;
    struct context *context;
    atomic_bool active;       /* a blocking stream has had work since the last real barrier */
    atomic_bool unfinished;   /* and since the last wait on them all */
    _Atomic uint64_t dropped; /* the epoch after the latest dropped barrier; 0 once it is behind a
                                 real one */
    atomic_bool ever_dropped;
    uint64_t serial;        /* counts submissions to blocking streams */
    uint64_t unreadable;    /* the serial of the latest one with unknown uses, while it matters */
    uint64_t per_thread_at; /* that of the latest one in a per-thread stream */
    uint64_t waited;        /* that of the last one before the latest wait on them all */
    uint64_t escapes;       /* allocations_escapes() at the last real barrier */
    unsigned laneless;      /* live blocking streams that got no lane */
    unsigned seals_left;
    CUevent no_work; /* never recorded: it answers as an idle stream would, errors too */
    /* Blocking, so that it is behind the legacy stream's earlier work and ahead of its later. */
    struct stream side;
    struct lanes lanes;
    struct touches touches;
};

static inline void lock(struct route *route)
{
    pthread_mutex_lock(&route->lock);
}

static inline void unlock(struct route *route)
{
    pthread_mutex_unlock(&route->lock);
}

static inline struct route_ticket ticket_of(const struct route *route)
{
    return (struct route_ticket){.epoch = route->lanes.epoch,
                                 .floor = route->lanes.floor,
                                 .serial = route->serial,
                                 .clock = route->lanes.clock,
                                 .prunes = route->touches.prunes};
}

void route_count_work(struct route *route, bool unreadable);

bool route_cannot_read(const struct route *route, const struct uses *uses);

/* The stream ends with the program's own work again, unless that was only captured. That work is
 * behind all up to `floor`. */
void route_give_back(struct route *route, const struct stream *stream, uint64_t floor);

/* For the calling thread's per-thread stream, as lanes_cover. It is idle while it holds only waits
 * of ours. */
void route_cover_per_thread(struct route *route);
bool route_per_thread_is_idle(const struct route *route);

/* Before work in the legacy stream, behind which any later marker would be. */
void route_seal(struct route *route);

/* Places work in its lane, behind whatever it must follow. */
void route_order(struct route *route, const struct stream *stream, const struct uses *uses,
                 bool covers);

/* All that had been submitted when the ticket was taken is now ahead of all later work. */
void route_raise_floor(struct route *route, struct route_ticket ticket);

/* If another thread ended the epoch while the work was on its way, a marker may have got in front
 * of it. So the work is counted in the new epoch too, with no new wait: it may have ended already.
 * It is also counted again after a prune, since another thread's wait may have taken it for ended.
 */
void route_confirm(struct route *route, const struct stream *stream, const struct uses *uses,
                   struct route_ticket ticket);

#endif
