/* A skipped wait is a debt: the program believes that earlier work has ended. It is paid, by a real
 * wait for exactly that work, before any call through which the program could learn otherwise.
 * There is one debt at a time, since each new one covers the last. */
#ifndef ASYNCFILL_ORDER_DEBT_H
#define ASYNCFILL_ORDER_DEBT_H

#include "track/call.h"
#include "track/work.h"

/* Asks to skip this call's wait. On REASON_NONE the caller must release the claim. */
enum reason debt_claim(const struct call *call, const struct pending_work *pending);

/* A copy of `size` bytes that stays untouched until the claimed debt is paid; NULL when full. */
const void *debt_stage(const void *bytes, size_t size);

/* The claimed call's work has been submitted, to the legacy stream unless it was routed. */
CUresult debt_commit(struct call *call);

/* The same, for work that is about to be held. False if the wait must be kept after all. */
bool debt_try_commit(struct call *call);

void debt_release(void);

/* Before work in a blocking stream of `call`'s context, which will run behind the debt. */
void debt_mark(struct call *call);

/* The same, for `context`, which is current. False if the debt has to be paid instead. */
bool debt_mark_in(const struct context *context);

bool debt_is_owed(void);

/* Whether nothing is owed, and nothing ever will be. */
bool debt_is_over(void);

/* Waits for what the skipped calls would have. `call`, which is charged for it, may be NULL. */
void debt_pay(struct call *call);

/* Pays a debt in any context but the call's. */
void debt_pay_elsewhere(struct call *call);

/* A wait on the whole of `context`'s legacy stream settles the debts that it began after. */
uint64_t debt_serial(void);
void debt_covered(const struct context *context, uint64_t serial);

/* Call once the driver is initialised, so that ours runs before its own exit handler. */
void debt_pay_at_exit(void);

#endif
