/* Waits: those that the program makes, and our own. */
#ifndef ASYNCFILL_ORDER_WAIT_H
#define ASYNCFILL_ORDER_WAIT_H

#include "order/route.h"
#include "track/call.h"

/* Around a call that waits for, or queries, all earlier work in call->stream; or with no stream,
 * in call->context. Call _after only if it found that work ended. */
struct wait {
    uint64_t position, debt;
    struct route_ticket ticket;
};
struct wait wait_before(struct call *call);
void wait_after(struct call *call, const struct wait *wait);

/* Waits for an event, or with NULL for the legacy stream, as a copy or a free would: unlike a
 * synchronise, without trimming memory pools. Beside a pool, a wait for the legacy stream is a
 * barrier, as a copy there is. */
CUresult wait_unseen(CUevent event);

/* Waits for the call's context, which is current, as its free would, and counts as that wait.
 * Otherwise says why not. */
enum reason wait_as_free(struct call *call);

/* For a capture that has been counted: waits while another thread's free could spoil it. */
void wait_before_capture(void);

/* Inside capture_relax, these wait for the legacy stream, and query any. */
CUresult relaxed_legacy_wait(void);
CUresult relaxed_query(CUstream stream);

#endif
