/* Unfinished work. Submissions are numbered once the driver has taken them, and a wait covers the
 * numbers given out before it began. A call that overlaps a wait in another thread is left
 * uncovered. Until it is numbered, it counts through in_flight.h. */
#ifndef ASYNCFILL_TRACK_WORK_H
#define ASYNCFILL_TRACK_WORK_H

#include "track/context.h"

struct work {
    enum reason hazard; /* how the host could tell that it has not ended, or REASON_NONE */
    bool routine;       /* forwarded work of the commonest kinds, which begins no generation */
    bool kernel;
    bool reaching; /* a kernel that may reach pinned or managed memory, if there is any */
    bool opaque;   /* it may run host code */
    bool ours;     /* carried by one of our kernels */
};

/* Returns the work's number. With no stream, it may be in any stream of any context. */
uint64_t work_submitted(struct stream *stream, struct work work);

/* The number of the latest submission. */
uint64_t work_position(void);

/* A wait that began at `position` has succeeded: on the stream, or with none, on the context. */
void work_waited(struct context *context, struct stream *stream, uint64_t position);

/* Keeps waits until the next full one, in every context. */
void work_note_hazard(enum reason reason);

/* When the first kernel since the last call of this was launched, by clock_ns(); long ago if that
 * is not known. Other launches never read the clock. */
uint64_t work_take_launch_time(struct context *context);

/* The calling thread will submit no more. */
void work_note_thread_end(void);

/* For context_retire, with the lock held. */
void work_forget(const struct context *context);

struct pending_work {
    enum reason hazard;         /* why the host could tell that unfinished work has not ended */
    bool idle;                  /* nothing is unfinished */
    bool non_blocking_busy;     /* some of it may be outside the legacy stream's barrier */
    bool non_blocking_may_poll; /* and that is more than copies and memsets */
    bool busy_beside;           /* some of it may be in no order with the stream asked about */
    bool others_busy;           /* some of it is in a blocking stream but the one asked about */
    bool after_kernel;          /* the latest submission is a kernel in the legacy stream */
    bool opaque_unfinished;     /* host code may be waiting its turn in a stream */
    bool reaching_unfinished;   /* a kernel that reaches pinned or managed memory may be running */
    bool visible_in_flight;     /* work that another thread is submitting may show already */
    bool ours_unfinished;       /* one of our kernels may be running */
};

/* The context's unfinished work, as the calling thread sees it. `stream` may be NULL. */
struct pending_work work_pending(const struct context *context, const struct stream *stream);

#endif
