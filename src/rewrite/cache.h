/* Device blocks that the program has freed and we have kept, zeroed, for the same request. */
#ifndef ASYNCFILL_REWRITE_CACHE_H
#define ASYNCFILL_REWRITE_CACHE_H

#include "track/books.h"
#include "track/call.h"

enum {
    CACHE_BLOCKS = 256,
    CACHE_RECENT = 16
};

struct block {
    uint64_t address, bytes;
    struct request request;
};

/* Guarded by the tracking lock. */
struct cache {
    uint64_t cap, bytes;
    size_t count;
    struct block blocks[CACHE_BLOCKS];
    bool frees_in_order;     /* the device has cuMemFreeAsync */
    _Atomic CUstream stream; /* for that alone; made with the first block */
    bool reused;             /* since it was last emptied */
    unsigned wasted;         /* times in a row that a call had it emptied without one reuse */
    bool resting;            /* it filled up without one reuse, so keeping was a waste */
    unsigned recent_count;
    struct request recent[CACHE_RECENT]; /* freed while resting; asking for one ends the rest */
};

void cache_start(struct cache *cache, CUdevice device);

/* Why this block should not be kept. REASON_CACHE_FULL asks for cache_release_after_wait. Under a
 * claimed debt. */
enum reason cache_admits(struct cache *cache, const struct block *block);

/* After cache_admits, under the same claim. */
void cache_put(struct cache *cache, const struct block *block);

/* A block kept from the same request, now the program's again. Its address is 0 if none was. */
struct block cache_take(struct cache *cache, struct request request);

/* Really frees the kept blocks of a context that the call has just waited for. */
void cache_release_after_wait(struct call *call);

/* Really frees all kept blocks, and waits only for what their frees would have. `call` is charged
 * for that. */
void cache_release(struct call *call);

/* The same, if the address is in one of them, so that the driver refuses it in its own way. */
void cache_release_for(struct call *call, uint64_t address);

/* Whether a call in `stream`, which may be NULL, may have failed only because blocks were kept. */
bool cache_may_have_caused(CUresult result, const struct stream *stream);

#endif
