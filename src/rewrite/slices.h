#ifndef ASYNCFILL_REWRITE_SLICES_H
#define ASYNCFILL_REWRITE_SLICES_H

#include "track/context.h"

/* Adds a memset to this thread's open box, if it is the next slice. It is in the legacy stream of
 * `context`, which is current, and like the thread's last 2D memset but for `dst`. */
bool slices_append(const struct context *context, uint64_t dst);

#endif
