/* What the rewrites keep for each context. It ends with the context. */
#ifndef ASYNCFILL_REWRITE_STATE_H
#define ASYNCFILL_REWRITE_STATE_H

#include "base/options.h"
#include "rewrite/cache.h"
#include "rewrite/engine.h"
#include "rewrite/readback.h"
#include "track/call.h"

struct rewrites {
    const struct fill_module *module; /* NULL if our kernels are not loaded */
    CUevent marker;                   /* the debt's */
    struct route *route;              /* NULL unless barriers may be dropped */
    struct fill_run *run;
    atomic_flag run_in_use;
    struct cache cache;
    struct mailbox mailbox;
    struct pace pace;
};

/* The record of the calling thread's context, made on first sight. NULL if there is none. */
struct context *state_current_context(void);

/* Before and after the driver destroys or resets the context. */
void state_suspend_context(struct context *context);
void state_end_context(struct context *context);

static inline bool rewriting(void)
{
    return option(OPTION_MODE) >= MODE_SAFE;
}

static inline struct route *call_route(const struct call *call)
{
    return call->context ? call->context->rewrites->route : NULL;
}

/* Announces the call, and gives the first reason, if any, that rules out every rewrite of it. */
enum reason state_permits(struct call *call, enum option_id enabled_by);

/* Lets the thread make calls that another thread's capture would forbid; one may begin at any
 * moment. Undo with the result. */
CUstreamCaptureMode capture_relax(void);
void capture_restore(CUstreamCaptureMode mode);

/* Waits for an event, or with NULL for the legacy stream, as a copy or a free would: unlike a
 * synchronise, without trimming memory pools. */
CUresult wait_unseen(CUevent event);

/* Between the two, these synchronise the legacy stream, and query any. */
CUresult relaxed_legacy_wait(void);
CUresult relaxed_query(CUstream stream);

#endif
