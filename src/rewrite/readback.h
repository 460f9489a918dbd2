/* A read-back whose post is the last launch of a held run. */
#ifndef ASYNCFILL_REWRITE_READBACK_H
#define ASYNCFILL_REWRITE_READBACK_H

#include "fill/fill.h"
#include "track/call.h"

/* What a post is to the order of work. */
extern const struct submission readback_submission;

/* Plans the post in `job`, without waiting for anything. With no function, the read-back must be
 * made the ordinary way. Otherwise the debt is claimed, and readback_collect must follow. */
struct fill_launch readback_plan(struct call *call, void *job);

/* Once the driver has the post: waits for it, and serves the call or returns REASON_FAILED. */
enum reason readback_collect(struct call *call);

#endif
