/* Begins and ends each stage's state for a context or a stream. */
#ifndef ASYNCFILL_HOOK_CONTEXTS_H
#define ASYNCFILL_HOOK_CONTEXTS_H

#include "track/context.h"

/* The record of the calling thread's context, made on first sight. NULL if there is none. */
struct context *contexts_current(void);

/* Before and after the driver destroys or resets the context. */
void contexts_suspend(struct context *context);
void contexts_end(struct context *context);

/* For a stream that the driver has made in `context`, which may be NULL. */
void contexts_add_stream(struct context *context, CUstream handle, unsigned flags);

/* Before the driver destroys it, since its handle may then be another stream's at once. */
void contexts_remove_stream(struct stream *stream);

#endif
