/* The launches that are known to be valid. A launch's error is its own call's to return, so one is
 * held only after the driver has taken another like it. All calls come under the hold's lock. */
#ifndef ASYNCFILL_REWRITE_KERNELS_H
#define ASYNCFILL_REWRITE_KERNELS_H

#include "rewrite/node.h"
#include "track/call.h"

/* Copies the launch into the node, or says why it must go to the driver. The node's `sizes` last
 * until the next kernels_learn or kernels_forget. */
enum reason kernels_copy(const struct call *call, struct node *node);

/* The driver has taken a launch that kernels_copy did not know. No work is held. */
void kernels_learn(const struct call *call);

/* No later launch of it is held. */
void kernels_refuse(CUfunction function);

void kernels_forget(void);

#endif
