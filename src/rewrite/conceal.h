#ifndef ASYNCFILL_REWRITE_CONCEAL_H
#define ASYNCFILL_REWRITE_CONCEAL_H

#include "track/allocations.h"

/* Whether the driver would have refused these bytes, and now might not. */
bool conceal_refuses(const struct region *region, uint64_t address, uint64_t bytes);

#endif
