/* The rewrites, as the hooks see them. Each serves the call completely, by rewriting it or by
 * forwarding it, and leaves the outcome in call->facts.reason. */
#ifndef ASYNCFILL_REWRITE_REWRITE_H
#define ASYNCFILL_REWRITE_REWRITE_H

#include "fill/fill.h"
#include "track/books.h"
#include "track/call.h"

/* `shape` has depth 1, and a width and height above 0. */
CUresult rewrite_memset(struct call *call, const struct fill_shape *shape);

/* A copy of facts.bytes, above 0. Its ends span `dst_extent` and `src_extent` bytes. */
struct copy {
    struct place dst, src;
    uint64_t dst_extent, src_extent;
    bool is_line; /* one run of bytes, with the arguments of cuMemcpy */
};
CUresult rewrite_copy(struct call *call, const struct copy *copy);

struct launch {
    CUfunction function;
    uint64_t blocks;
    unsigned threads, shared; /* of each block */
    CUstream stream;          /* as the program gave it */
    void **parameters;
    void **extra;
    bool unlisted;     /* an attribute records an event, or the attributes cannot be read */
    bool starts_early; /* it may start before the previous kernel has ended */
};
CUresult rewrite_launch(struct call *call, const struct launch *launch);

/* A write may be on its way, so launches are worth reading. */
void launch_expect_writes(void);

/* Of call->stream, or with none, of call->context. */
CUresult rewrite_synchronize(struct call *call);

/* cuMemAlloc, cuMemAllocPitch and cuMemFree. */
CUresult rewrite_allocate(struct call *call);
CUresult rewrite_allocate_pitch(struct call *call);
CUresult rewrite_free(struct call *call);

/* Forwards a call that frees the allocation in its first argument. */
CUresult allocation_release(struct call *call, CUresult (*forward)(struct call *));

#endif
