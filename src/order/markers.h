/* The events that have been recorded in one stream, each covering its work up to an epoch. Waiting
 * on a newer one than is needed would add an order, so an old one stays while anything needs it. */
#ifndef ASYNCFILL_ORDER_MARKERS_H
#define ASYNCFILL_ORDER_MARKERS_H

#include "track/context.h"

struct marker {
    struct marker *older;
    CUevent event;
    uint64_t epoch;
    atomic_uint holders; /* it is not recorded again while there are any */
};

/* Whether somebody may yet wait for the work up to `epoch` without that of `next`, the epoch of the
 * following marker. */
typedef bool marker_test(const void *state, uint64_t epoch, uint64_t next);

/* Records a marker for `epoch` at the end of the stream, and makes it the newest. False if the
 * driver or the host refuses. */
bool markers_record(struct marker **newest, const struct stream *stream, uint64_t epoch,
                    marker_test *is_needed, const void *state);

/* The newest one of an epoch before `before`, or NULL. */
struct marker *markers_before(struct marker *newest, uint64_t before);

/* Once their context has ended. */
void markers_free(struct marker *newest);

static inline uint64_t marker_epoch(const struct marker *marker)
{
    return marker ? marker->epoch : 0;
}

/* These take NULL. Letting go needs no lock. */
static inline struct marker *marker_hold(struct marker *marker)
{
    if (marker)
        marker->holders++;
    return marker;
}

static inline void marker_let_go(struct marker *marker)
{
    if (marker)
        marker->holders--;
}

#endif
