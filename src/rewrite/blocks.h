/* One context's kept blocks: those that the program has freed and we have not, and whether keeping
 * more would pay. */
#ifndef ASYNCFILL_REWRITE_BLOCKS_H
#define ASYNCFILL_REWRITE_BLOCKS_H

#include "base/spin.h"
#include "track/allocations.h"

enum {
    BLOCKS_MAX = 256,
    BLOCKS_RECENT = 16
};

struct block {
    uint64_t address, bytes;
    struct block_request request;
};

struct blocks {
    /* These belong to cache.c. */
    bool frees_in_order;     /* the device has cuMemFreeAsync */
    _Atomic CUstream stream; /* for that alone; made with the first block */
    uint64_t cap;

    struct spin lock; /* guards the rest, and is taken before the tracking lock */
    uint64_t bytes;
    size_t count;
    struct block list[BLOCKS_MAX];
    bool reused;     /* since it was last emptied */
    unsigned wasted; /* times in a row that a call had it emptied without one reuse */
    bool resting;    /* it filled up without one reuse, so keeping was a waste */
    unsigned recent_count;
    struct block_request
        recent[BLOCKS_RECENT]; /* freed while resting; asking for one ends the rest */
};

/* Why this block should not be kept. Under a claimed debt. */
enum reason blocks_admit(struct blocks *blocks, const struct block *block);

/* After blocks_admit, under the same claim. */
void blocks_put(struct blocks *blocks, const struct block *block);

/* A block kept from the same request, now the program's again. Its address is 0 if none was. */
struct block blocks_take(struct blocks *blocks, struct block_request request);

/* Hands them all over to be freed, and returns their number. `forced` says that a call needs it. */
size_t blocks_take_all(struct blocks *blocks, struct block taken[BLOCKS_MAX], bool forced);

#endif
