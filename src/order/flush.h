/* The one way to make the driver's state what the program believes it to be, before a call that
 * could tell the difference. */
#ifndef ASYNCFILL_ORDER_FLUSH_H
#define ASYNCFILL_ORDER_FLUSH_H

#include "track/call.h"

enum flush {
    FLUSH_HELD = 1 << 0,   /* give the driver what the rewrites have held back */
    FLUSH_ORDER = 1 << 1,  /* pay the debt, and make every dropped barrier good */
    FLUSH_PINNED = 1 << 2, /* with FLUSH_HELD: kept pinned blocks too, though that waits */
};

/* At start-up, for each rewrite that may hold something back. Before it first does, it notes
 * PROCESS_HOLDS. */
void flush_register(void (*release)(struct call *call, unsigned what));

/* Submits any held work, too. `call`, which is charged for any wait, may be NULL. */
void flush(struct call *call, unsigned what);

/* If the address is in a kept block, so that the driver refuses it in its own way. */
void flush_for_address(struct call *call, uint64_t address);

/* Whether a call in `stream`, which may be NULL, may have failed only for want of a flush. */
bool flush_may_cure(CUresult result, const struct stream *stream);

#endif
