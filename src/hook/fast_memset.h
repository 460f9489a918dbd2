#ifndef ASYNCFILL_HOOK_FAST_MEMSET_H
#define ASYNCFILL_HOOK_FAST_MEMSET_H

#include "track/call.h"

/* After a dispatched memset: this thread's next ones in that allocation need no dispatch. */
void fast_path_allow_memsets(const struct call *call);

/* After a rewritten 2D memset in the legacy stream: more like it may be slices of one box. */
void fast_path_allow_slices(const struct call *call);

#endif
