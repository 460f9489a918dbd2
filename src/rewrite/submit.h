/* The steps around any work that goes to the driver: settle or mark the debt, order it among the
 * lanes, and enter it in the books. */
#ifndef ASYNCFILL_REWRITE_SUBMIT_H
#define ASYNCFILL_REWRITE_SUBMIT_H

#include "rewrite/route.h"
#include "track/call.h"
#include "track/work.h"

struct submission {
    const struct uses *uses;
    struct work work;
    bool behind;  /* though in doubt, it shows nothing of earlier work before it has ended itself */
    bool covers;  /* its end tells the program of other streams' work before the last barrier */
    bool barrier; /* in the legacy stream, it is certain to order the work on its two sides */
    bool ends;    /* it is over when its call returns */
    struct route_ticket ticket;
};

extern const struct uses uses_nothing;
extern const struct uses uses_anything;

/* With no call->stream, the work may go to any context. */
void submit_before(struct call *call, struct submission *submission);

/* Once the driver has taken the work. Returns its number. */
uint64_t submit_after(struct call *call, const struct submission *submission);

/* Both, around the program's own call. */
CUresult submit_forward(struct call *call, struct submission *submission);

/* Work that is not on the short list and whose uses cannot be read. */
CUresult submit_unlisted(struct call *call);

/* Leaves nothing owed and no barrier dropped, before calls that we may not see. */
void submit_settle(struct call *call);

/* After a copy that CUDA orders with other contexts' work too. Settle before it. */
void submit_crossed(void);

/* Around a call that waits for, or queries, all earlier work in call->stream; or with no stream,
 * in call->context. Call _after only if it found that work ended. */
struct wait {
    uint64_t position, debt;
    struct route_ticket ticket;
};
struct wait wait_before(struct call *call);
void wait_after(struct call *call, const struct wait *wait);

#endif
