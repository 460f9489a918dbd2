/* What rewritten memsets and uploads share: where the write goes, and what carries it. */
#ifndef ASYNCFILL_REWRITE_WRITE_H
#define ASYNCFILL_REWRITE_WRITE_H

#include "order/route.h"
#include "rewrite/engine.h"
#include "track/call.h"
#include "track/uses.h"

/* Why the call's `facts.bytes` at `facts.dst`, spanning `extent`, may not be rewritten. */
enum reason write_check(const struct call *call, const struct region *region, uint64_t extent);

/* The same for a memset, which it describes as a write. */
enum reason write_from_memset(const struct call *call, struct write *write);

/* Has launches read for a while, since what they reach may decide the next such call. */
void write_expect_more(const struct call *call);

/* Submits a default-stream write to another stream, or says why not. */
enum reason write_routed(struct call *call, const struct pending_work *pending,
                         const struct write *write, const struct uses *uses, bool skips_wait);

/* Submits a write to the legacy stream on a claimed debt, which is then the caller's to commit. */
enum reason write_on_debt(struct call *call, const struct pending_work *pending,
                          const struct write *write);

/* The first step of that, for other work in the legacy stream. */
struct route_ticket write_on_debt_before(struct context *context);

#endif
