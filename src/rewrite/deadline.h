/* A host that polls, computes or sleeps makes no call, so a thread of ours keeps the time. */
#ifndef ASYNCFILL_REWRITE_DEADLINE_H
#define ASYNCFILL_REWRITE_DEADLINE_H

#include <stdbool.h>
#include <stdint.h>

/* How long work may be held before that thread is to wake. The rest of BATCH_DELAY is for its
 * waking, and for the launch. */
uint64_t deadline_wait_ns(void);

/* Has held_expire called that long after `since`, in place of any earlier deadline. Calls come
 * under the hold's lock. False if no thread can be had. */
bool deadline_set(uint64_t since);

#endif
