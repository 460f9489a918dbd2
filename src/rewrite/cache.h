/* What cache.c, which keeps device blocks, shares with reuse.c, which hands them out again. */
#ifndef ASYNCFILL_REWRITE_CACHE_H
#define ASYNCFILL_REWRITE_CACHE_H

#include "rewrite/zeroing.h"

struct cache {
    struct blocks blocks;
    struct zeroing zeroing;
    bool frees_in_order;     /* the device has cuMemFreeAsync */
    _Atomic CUstream stream; /* for that alone; made with the first block */
    atomic_bool is_tight;    /* a call has run out of memory, so no block gets a spare */
    uint64_t pitch_unit;     /* that the driver is thought to round a row up to */
    atomic_bool pitch_confirmed, pitch_refuted;
};

/* Whether another block of this size may be made, to be used while one is being zeroed. */
bool cache_may_hold_spare(struct cache *cache, uint64_t bytes);

#endif
