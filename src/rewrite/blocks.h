/* One context's kept blocks, of device or of pinned memory: those that the program has freed and we
 * have not, and whether keeping more would pay. */
#ifndef ASYNCFILL_REWRITE_BLOCKS_H
#define ASYNCFILL_REWRITE_BLOCKS_H

#include "base/spin.h"
#include "rewrite/size_classes.h"
#include "track/call.h"

enum {
    BLOCKS_MAX = 256,
    BLOCKS_RECENT = 16
};

struct block {
    uint64_t address, capacity;
    uint64_t used;    /* by its last owner */
    uint64_t zeroing; /* the number of its zeroing in the background, or 0; see zeroing.h */
    uint64_t misses;  /* the cache's count of them when it was kept */
    unsigned variety;
};

struct blocks {
    uint64_t cap;                  /* of the kept blocks and of `slack` together */
    const _Atomic uint64_t *slack; /* of the live ones */

    struct spin lock; /* guards the rest, and is taken before the tracking lock */
    uint64_t bytes;
    size_t count;
    struct block list[BLOCKS_MAX];
    struct size_classes classes;
    uint64_t misses; /* allocations that no block fitted */
    uint64_t pause;  /* frees that will not be kept, after too much waste */
    bool reused;     /* since the last release */
    unsigned wasted; /* releases in a row without one reuse */
    bool resting;    /* it filled up without one reuse, so keeping was a waste */
    unsigned recent_count;
    uint64_t recent[BLOCKS_RECENT]; /* classes freed while resting; asking for one ends the rest */
};

/* Why the block that the call frees should not be kept. Otherwise describes it. */
enum reason blocks_admit(struct blocks *blocks, const struct call *call, struct block *block);

/* Whether this many more bytes could be kept. */
bool blocks_have_room(struct blocks *blocks, uint64_t bytes);

/* After blocks_admit. False if another thread has used up the room, or freed the block. */
bool blocks_put(struct blocks *blocks, const struct block *block);

/* What the kept blocks can do for an allocation. */
struct offer {
    struct block block; /* now the program's; its address is 0 if none was ready */
    bool is_zeroing;    /* one that fits is not ready yet */
};

/* Looks for a block of at least `bytes`, with a zeroing numbered `zeroed` or less. With
 * `spares_memory`, it may be no larger than the driver would make it. */
struct offer blocks_take(struct blocks *blocks, uint64_t bytes, unsigned variety, uint64_t zeroed,
                         bool spares_memory);

/* After that has found none: by how much to round the new block up. */
uint64_t blocks_rounding(struct blocks *blocks, uint64_t bytes, bool spares_memory);

/* These hand over blocks with a zeroing numbered `zeroed` or less, to be freed, and return their
 * number: all of them, or those that have been of no use to an allocation since they were kept. */
size_t blocks_take_all(struct blocks *blocks, struct block taken[BLOCKS_MAX], uint64_t zeroed);
size_t blocks_take_stale(struct blocks *blocks, struct block taken[BLOCKS_MAX], uint64_t zeroed);

#endif
