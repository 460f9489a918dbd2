/* Chooses what carries a rewritten write: a call of the driver's, or a kernel of ours. */
#ifndef ASYNCFILL_REWRITE_ENGINE_H
#define ASYNCFILL_REWRITE_ENGINE_H

#include "fill/fill.h"
#include "track/allocations.h"
#include "track/process.h"
#include "track/work.h"

/* Either a fill or, with `bytes`, a copy of shape.width bytes. */
struct write {
    struct fill_shape shape;
    const void *bytes;
    const struct region *region;
};

enum method {
    METHOD_DRIVER,
    METHOD_KERNEL,
    METHOD_DEPENDENT, /* a kernel that is resident before the previous one ends */
};

/* Loads our kernels into a new context, which is current. False if there is no memory. */
bool engine_start(struct context *context);

/* Before the driver destroys or resets the context, and once its record is freed. */
void engine_unload(struct context *context);
void engine_end(struct context *context);

const struct fill_module *engine_module(const struct context *context);

/* Whether a kernel of ours may stand in for an operation of the driver's just now. */
bool engine_may_launch(const struct context *context, const struct pending_work *pending);

/* Whether something can carry this fill: the driver's memsets take few patterns. */
bool engine_can_fill(const struct context *context, const struct pending_work *pending,
                     const struct write *write);

/* Whether the choice for a write of this shape depends on the backlog. */
bool engine_depends_on_backlog(uint64_t width, uint64_t height, const struct stream *stream);

/* How many more of this thread's such writes go to the driver with no look at the backlog. */
extern THREAD_LOCAL unsigned engine_pause __attribute__((visibility("hidden")));

/* Counts one off, unless the pause is over. */
static inline bool engine_count_off(void)
{
    return engine_pause && engine_pause--;
}

enum method engine_choose(const struct context *context, const struct pending_work *pending,
                          const struct write *write, const struct stream *stream);

CUresult engine_submit(const struct context *context, enum method method, const struct write *write,
                       CUstream stream);

#endif
