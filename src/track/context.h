/* Contexts and their streams. Handles come back after a destroy or a reset, so a record ends with
 * the call that ends its object. */
#ifndef ASYNCFILL_TRACK_CONTEXT_H
#define ASYNCFILL_TRACK_CONTEXT_H

#include "base/facts.h"

#include <cuda.h>
#include <stdatomic.h>

enum {
    REWRITE_ROWS_MAX = 32
};

/* Fields that end in _at hold a position in the process's sequence of submissions; see work.h. */
struct stream {
    struct stream *next_spare;
    CUstream handle;
    struct context *context;
    enum stream_kind kind;
    uint32_t id;
    int lane; /* its place in routing, or -1 */
    uint64_t submitted_at, waited_at;
};

/* The streams that one wait covers: the legacy and the blocking ones, or the others. */
struct stream_group {
    uint64_t submitted_at, kernel_at, waited_at;
    unsigned busy;
};

struct context {
    struct context *next;
    CUcontext handle;
    CUdevice device;
    uint32_t id;
    atomic_bool sleeps;       /* its waits block or yield */
    atomic_bool faulted;      /* a call has returned an error that stays */
    atomic_bool syncs_memops; /* its blocking memsets and copies are over when they return */
    atomic_uint blocking_streams;
    bool walks_host_pages; /* its device copies pageable memory directly, with no staging */
    atomic_bool had_non_blocking;
    bool hidden;
    bool closed;          /* it may be about to end, so no visit begins */
    atomic_uint visitors; /* threads that use it though the program's call did not name it */
    struct stream legacy;
    struct stream per_thread; /* stands for every thread's */
    struct stream unknown;    /* stands for handles that we did not see created */
    struct stream_group blocking, non_blocking;
    uint64_t waited_at; /* all work up to here has ended */
    uint64_t kernel_at, reaching_at;
    _Atomic uint64_t launch_time;                /* see work_take_launch_time */
    _Atomic uint64_t device_slack, pinned_slack; /* of its live allocations */

    /* Each belongs to the file named, and is opaque here. */
    CUevent debt_marker;              /* order/debt.c */
    struct route *route;              /* order/route.c; NULL unless barriers may be dropped */
    struct engine_state *engine;      /* rewrite/engine.c; NULL unless calls may be rewritten */
    void *rewrites[REWRITE_ROWS_MAX]; /* each row of rewrite/rewrites.def */
};

struct context *context_find(CUcontext handle);

/* Reads the current context's properties into a new record. NULL if it cannot be used. */
struct context *context_describe(CUcontext handle, unsigned flags);

/* Makes a described context known. Returns another record if a second thread got there first. */
struct context *context_publish(struct context *context);

/* While a context is being destroyed its handle may already be another's, so it is not found. */
void context_hide(struct context *context, bool hidden);

/* Forgets the context with its streams and its memory. The record is the caller's to free. */
void context_retire(struct context *context);

/* Takes note of CU_CTX_ flags. `context` may be NULL. */
void context_note_flags(struct context *context, unsigned flags);

/* Remembers an error that will stay with the context, which may be NULL. */
void context_note_error(struct context *context, CUresult result);

/* How many are alive, and whether there has ever been one. */
unsigned context_count(void);
bool context_ever_seen(void);

/* Ends the visit to `previous`, unless that is NULL, and begins one to the next context, if any. */
struct context *context_visit_next(struct context *previous);

/* Before a call that may end the context: waits for visitors to leave, and admits no more. */
void context_close(struct context *context);
void context_reopen(struct context *context);

/* Makes `context` current, if it is not; pass the result to context_leave. */
struct context_switch {
    CUcontext previous;
    bool switched, pushed;
};
struct context_switch context_enter(const struct context *context);
void context_leave(struct context_switch entered);

/* Lets the thread make calls that another thread's capture would forbid; one may begin at any
 * moment. Undo with the result. */
CUstreamCaptureMode capture_relax(void);
void capture_restore(CUstreamCaptureMode mode);

/* The record for a stream; a null handle has none. `current` may be NULL, and then so may the
 * result. */
struct stream *stream_find(struct context *current, CUstream handle);
struct stream *stream_add(struct context *context, CUstream handle, bool blocking);
void stream_remove(struct stream *stream);

/* Asks the driver, while any capture is open. */
bool stream_in_capture(const struct stream *stream);

/* For context_retire, with the lock held. */
void streams_forget(const struct context *context);

/* For an event of ours, so that waiting on it sleeps if the program's waits do. */
static inline unsigned event_flags(bool sleeps)
{
    return CU_EVENT_DISABLE_TIMING | (sleeps ? CU_EVENT_BLOCKING_SYNC : 0U);
}

static inline bool stream_is_known(const struct stream *stream)
{
    return stream && stream->kind != STREAM_UNKNOWN;
}

static inline bool stream_is_blocking(const struct stream *stream)
{
    return stream->kind != STREAM_NON_BLOCKING && stream->kind != STREAM_UNKNOWN;
}

#endif
