/* The blocking streams that take part in routing, and the events that order them.
 *
 * Dropped barriers cut a context's history into epochs. Work may be made to wait only for work of
 * earlier epochs, as the barrier would have done. So a lane gets a marker just before its first
 * work in a new epoch, which covers its earlier work and nothing of the current epoch. */
#ifndef ASYNCFILL_ORDER_LANES_H
#define ASYNCFILL_ORDER_LANES_H

#include "order/markers.h"

enum {
    LANES_MAX = 64
};

/* The epochs after `from` and before `before`. */
struct span {
    uint64_t from, before;
};

struct lane {
    struct stream *stream; /* NULL once destroyed; the markers stay good */
    uint64_t last;         /* the epoch of its latest work */
    uint64_t finished;     /* its work up to this epoch is known to have ended */
    atomic_uint writers;   /* threads that are routing a write to it, and so hold its handle */
    unsigned waiters;    /* threads in a synchronise or query of it, which a write would mislead */
    uint64_t entered_at; /* the clock at its latest work, */
    uint64_t own_at;     /* at the program's latest, */
    uint64_t ours_at;    /* and at our latest marker, wait or write */
    struct marker *newest;
    /* The other lanes' work that the program's latest work here would have been behind, and that a
     * wait on the stream therefore covered. That work's own epoch is `before`. */
    struct span covered;
    /* A write or wait of ours follows that work, so the stream cannot answer for it. */
    bool borrowed;
    struct marker *own;         /* then this does, unless the work had ended */
    struct marker *own_markers; /* those recorded for that alone, which are of no epoch */
    uint64_t waited[LANES_MAX]; /* it is behind each other lane's work up to this epoch */
};

struct lanes {
    uint64_t clock; /* tells what other threads did to a lane during a call */
    uint64_t epoch;
    uint64_t floor; /* a real barrier or wait stands behind the work up to this epoch */
    uint64_t owed;  /* the epoch of a routed write whose wait was skipped, or 0 */
    int count;
    int taken;        /* those before it had a stream or unfinished work when last looked at */
    unsigned waiters; /* threads in a synchronise or query of a lane */
    uint64_t awaited_before; /* they may yet ask for markers before this epoch */
    struct lane lane[LANES_MAX];
};

/* Gives the stream a lane. False if there is none. */
bool lanes_add(struct lanes *lanes, struct stream *stream);
void lanes_remove(struct lanes *lanes, struct stream *stream);

/* Before any work in the lane. */
void lanes_enter(struct lanes *lanes, int index);

/* Gives the program's latest work in each lane a marker, before a real barrier gets in front. */
void lanes_mark_own(struct lanes *lanes);

/* Whether all such work that a real barrier got in front of has a marker, or has ended. */
bool lanes_can_borrow(struct lanes *lanes);

/* Before a write or wait of ours in the lane. */
void lanes_borrow(struct lanes *lanes, int index);

/* The lane's stream ends, or may end, with the program's own work again. */
void lanes_give_back(struct lanes *lanes, int index);

/* All that was in the lane at `clock` has ended, with all that it was behind. Does nothing if the
 * program has put more there since. */
void lanes_end(struct lanes *lanes, int index, uint64_t clock);

/* Records the markers that are still to be recorded, before something may get in front of them. */
void lanes_seal(struct lanes *lanes, int index);
void lanes_seal_all(struct lanes *lanes);

/* Whether the lane's work of that epoch is over, or ahead of all new work anyway. */
bool lanes_is_settled(const struct lanes *lanes, int index, uint64_t epoch);

/* Puts `stream` behind lane `other`'s work up to `epoch`. Returns whether that took a wait. */
bool lanes_wait(struct lanes *lanes, const struct stream *stream, int other, uint64_t epoch);

/* Puts `stream` behind all work of earlier epochs. */
void lanes_cover(struct lanes *lanes, const struct stream *stream);

/* The marker that covers the lane's work in `span` and none after it; NULL if that has ended. */
struct marker *lanes_marker(struct lanes *lanes, int index, struct span span);

/* Puts the lane behind the work that a wait on it covers, for a wait that we may not see. */
void lanes_catch_up(struct lanes *lanes, int index);

#endif
