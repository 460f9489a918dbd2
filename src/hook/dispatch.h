#ifndef ASYNCFILL_HOOK_DISPATCH_H
#define ASYNCFILL_HOOK_DISPATCH_H

#include "hook/entries.h"

/* Runs one call through the stages. `frame` is as in struct facts. A `slot` matters only to a row
 * with a fast path. */
CUresult dispatch(const struct entry *entry, unsigned slot, void *target,
                  struct arguments *arguments, void *frame);

#endif
