/* Work may be held back from the driver only while no thread is in any other call that could tell.
 * Such a call raises a bar, which first has the held work submitted. So the rest of the library can
 * take it that the driver has all the work that is tracked. */
#ifndef ASYNCFILL_ORDER_HOLD_H
#define ASYNCFILL_ORDER_HOLD_H

#include "base/options.h"
#include "track/call.h"

/* Why held work was submitted: a kind of call, or one of these. */
enum {
    CAUSE_DELAY = KIND_COUNT, /* no call came in time */
    CAUSE_RUN_GOES_ON,
    CAUSE_COUNT
};

struct hold_totals {
    _Atomic uint64_t calls, nodes, nodes_in_graphs, graphs;
    _Atomic uint64_t causes[CAUSE_COUNT];
};

#pragma GCC visibility push(hidden)
extern struct hold_totals hold_totals; /* written under the lock */
extern atomic_bool hold_is_active;     /* work is held, or is about to be */
#pragma GCC visibility pop

/* At start-up. `submit` runs under the lock, and returns whether anything was held. */
void hold_register(bool (*submit)(unsigned cause));

/* Takes the lock, which comes before every other. The first fails if a bar stands. */
bool hold_begin(void);
void hold_lock(void);
void hold_unlock(bool work_is_held);

/* Raises a bar, and returns whether that ended a run. Bars are counted, so they may nest. */
bool hold_bar(enum kind cause);
void hold_lift(void);

const char *hold_cause_label(unsigned cause);

/* The same, for the length of a call, whose bar is raised once however often this is called. */
static inline void hold_bar_for(struct call *call)
{
    if (!option(OPTION_BATCHING) || call->bars_holding)
        return;
    call->bars_holding = true;
    call->facts.ended_run |= hold_bar(call->facts.kind);
}

static inline void hold_lift_for(struct call *call)
{
    if (call->bars_holding)
        hold_lift();
    call->bars_holding = false;
}

#endif
