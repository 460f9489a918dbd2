/* The ways in which a rewrite serves an allocation of device or pinned memory. */
#ifndef ASYNCFILL_REWRITE_ALLOCATE_H
#define ASYNCFILL_REWRITE_ALLOCATE_H

#include "rewrite/blocks.h"

/* With a block from blocks_take. */
enum reason allocate_kept(struct call *call, const struct block *block, uint64_t bytes);

/* Forwards a call with the arguments of cuMemAlloc, asking for `extra` more bytes. */
CUresult allocate_longer(struct call *call, uint64_t extra);

/* With a new block that is `slack` longer, if that is above 0 and the driver has one. The call's
 * arguments are those of cuMemAlloc, unless it is pitched. */
enum reason allocate_rounded(struct call *call, uint64_t bytes, uint64_t slack);

#endif
