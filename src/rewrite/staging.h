/* One context's ring of pinned slots, and the pipeline through it: the workers fill or empty some
 * slots while the driver moves the others. The calling thread makes every driver call. */
#ifndef ASYNCFILL_REWRITE_STAGING_H
#define ASYNCFILL_REWRITE_STAGING_H

#include "track/call.h"

struct staging;

struct staging *staging_create(void);

/* For a large copy of `bytes` in the current context. Pins the ring once such copies would have
 * repaid that, and otherwise says why there is none. */
enum reason staging_prepare(struct staging *staging, uint64_t bytes);

/* Makes the call's copy, and waits for its end. After any answer but REASON_REWRITTEN, the driver
 * must be given the whole call. Inside capture_relax. */
enum reason staging_copy(struct staging *staging, const struct call *call);

/* Once the context has ended, and once no thread can still be using it. */
void staging_close(struct staging *staging);
void staging_free(struct staging *staging);

#endif
