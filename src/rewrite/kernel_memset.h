#ifndef ASYNCFILL_REWRITE_KERNEL_MEMSET_H
#define ASYNCFILL_REWRITE_KERNEL_MEMSET_H

#include "track/call.h"

/* For a memset that no rewrite took. */
enum repeats memset_repeats(const struct call *call);

#endif
