/* The offer stage, and the life of every rewrite's state. */
#ifndef ASYNCFILL_REWRITE_REWRITES_H
#define ASYNCFILL_REWRITE_REWRITES_H

#include "track/call.h"

/* Offers the call to each rewrite until one serves it. Leaves the outcome in facts.reason. */
void rewrites_offer(struct call *call);

/* After the driver has carried out a call that none served. */
void rewrites_forwarded(struct call *call);

/* Whether the options leave any rewrite on. */
bool rewrites_enabled(void);

/* At start-up, and in the child of a fork. */
void rewrites_register(void);
void rewrites_forked(void);

/* For a new context, which is current; false if there is no memory. Call _close as soon as it has
 * ended, and _end in any case, once no thread can still be using it. */
bool rewrites_start(struct context *context);
void rewrites_close(struct context *context);
void rewrites_end(struct context *context);

#endif
