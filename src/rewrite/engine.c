#include "rewrite/engine.h"

#include "base/driver.h"
#include "base/options.h"
#include "base/rules.h"
#include "fill/shape.h"
#include "track/process.h"

#include <stdlib.h>

/* The GPU is behind if an event is still pending this many writes after it was recorded. That
 * backlog outlasts the host's extra time on the next as many dependent launches, so the GPU never
 * runs dry. After two probes in a row that find no backlog, there is a pause, longer each time. */
enum {
    PROBE_LAG = 32,
    PAUSE_LEAST = 256,
    PAUSE_MOST = 4096
};

/* Whether the GPU or the host is the bottleneck of a loop of tiny writes and kernels. */
struct backlog {
    atomic_flag in_use;
    CUevent probe;
    unsigned writes; /* since the last probe, while it is behind */
    unsigned pause;  /* the length of the next one */
    bool recorded;
    bool behind;
    uint64_t last_at; /* the position at the previous write */
    bool in_a_row;    /* writes come several in a row */
};

struct engine_state {
    const struct fill_module *module; /* NULL if our kernels are not loaded */
    struct backlog backlog;
};

THREAD_LOCAL unsigned engine_pause;

bool engine_start(struct context *context)
{
    struct engine_state *engine = context->engine = calloc(1, sizeof *engine);
    /* A load waits for running kernels. A context first seen has none, if every launch is seen. */
    if (engine && !process_has(PROCESS_CALLS_UNSEEN) && fill_module_load(&engine->module))
        engine->module = NULL;
    return engine != NULL;
}

void engine_unload(struct context *context)
{
    if (context->engine)
        context->engine->module = NULL;
    fill_module_forget(context->handle);
}

void engine_end(struct context *context)
{
    free(context->engine);
}

const struct fill_module *engine_module(const struct context *context)
{
    return context->engine->module;
}

bool engine_may_launch(const struct context *context, const struct pending_work *pending)
{
    /* A copy needs no SM, and a non-blocking stream's kernel may hold them all until it lands. */
    return context->engine->module && option(OPTION_ENGINE) != ENGINE_DRIVER &&
           !process_has(PROCESS_DEPENDENT_LAUNCHES) &&
           !(pending->non_blocking_busy && rule(KERNEL_NEEDS_SM));
}

bool engine_can_fill(const struct context *context, const struct pending_work *pending,
                     const struct write *write)
{
    size_t size = write->shape.value_size;
    if ((size == 1 || size == 2 || size == 4) && write->shape.dst % size == 0)
        return true;
    return engine_may_launch(context, pending) && write->region->kind == MEMORY_DEVICE;
}

static void probe(struct backlog *backlog)
{
    if (engine_count_off() || (backlog->behind && ++backlog->writes < PROBE_LAG))
        return;
    backlog->writes = 0;
    if (backlog->recorded) {
        bool was_behind = backlog->behind;
        CUstreamCaptureMode mode = capture_relax();
        backlog->behind = driver.event_query(backlog->probe) == CUDA_ERROR_NOT_READY;
        capture_restore(mode);
        backlog->recorded = backlog->behind || was_behind;
        backlog->pause = backlog->behind ? 0 : backlog->pause;
        if (!backlog->recorded) {
            backlog->pause = backlog->pause < PAUSE_LEAST ? PAUSE_LEAST : backlog->pause;
            engine_pause = backlog->pause;
            backlog->pause *= backlog->pause < PAUSE_MOST ? 4 : 1;
            return;
        }
    }
    if (!backlog->probe && driver.event_create(&backlog->probe, CU_EVENT_DISABLE_TIMING))
        backlog->probe = NULL;
    /* The write that follows is a barrier too, so this adds no order. */
    backlog->recorded = backlog->probe && !driver.event_record(backlog->probe, CU_STREAM_LEGACY);
    backlog->behind &= backlog->recorded;
    if (!backlog->behind)
        engine_pause = PROBE_LAG - 1;
}

/* Between two kernels a dependent launch takes less of the GPU's time than the driver's write, and
 * more of the host's. So it wins when the GPU is far behind, for a write that comes alone. */
static bool dependent_wins(struct backlog *backlog, const struct pending_work *pending)
{
    if (atomic_flag_test_and_set_explicit(&backlog->in_use, memory_order_acquire))
        return false;
    uint64_t position = work_position();
    bool wins = pending->after_kernel && backlog->behind && !backlog->in_a_row;
    backlog->in_a_row = position == backlog->last_at + 1;
    backlog->last_at = position;
    if (pending->after_kernel)
        probe(backlog);
    atomic_flag_clear_explicit(&backlog->in_use, memory_order_release);
    return wins;
}

bool engine_depends_on_backlog(uint64_t width, uint64_t height, const struct stream *stream)
{
    return option(OPTION_ENGINE) == ENGINE_AUTO && height == 1 && width <= FILL_DEPENDENT_MAX &&
           stream->kind == STREAM_LEGACY;
}

enum method engine_choose(const struct context *context, const struct pending_work *pending,
                          const struct write *write, const struct stream *stream)
{
    const struct fill_shape *shape = &write->shape;
    /* A symbol may be __constant__, which CUDA does not promise that a kernel can write. */
    if (!engine_may_launch(context, pending) ||
        (write->region->kind == MEMORY_SYMBOL && rule(SYMBOL_BY_DRIVER)))
        return METHOD_DRIVER;
    if (option(OPTION_ENGINE) == ENGINE_KERNEL)
        return METHOD_KERNEL;
    if (engine_depends_on_backlog(shape->width, shape->height, stream) &&
        dependent_wins(&context->engine->backlog, pending))
        return METHOD_DEPENDENT;
    return !write->bytes && fill_prefers_kernel(shape) ? METHOD_KERNEL : METHOD_DRIVER;
}

static CUresult launch_dependent(const struct fill_module *module, const struct write *write,
                                 CUstream stream)
{
    const struct fill_shape *shape = &write->shape;
    if (write->bytes)
        return fill_dependent(module, shape->dst, write->bytes, shape->width, stream);
    unsigned char bytes[FILL_DEPENDENT_MAX];
    fill_shape_repeat(shape, 0, bytes, shape->width);
    return fill_dependent(module, shape->dst, bytes, shape->width, stream);
}

CUresult engine_submit(const struct context *context, enum method method, const struct write *write,
                       CUstream stream)
{
    const struct fill_module *module = context->engine->module;
    const struct fill_shape *shape = &write->shape;
    if (method == METHOD_DEPENDENT && launch_dependent(module, write, stream) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    if (method == METHOD_KERNEL && write->bytes)
        return fill_copy_by_kernel(module, shape->dst, write->bytes, shape->width, stream);
    if (method == METHOD_KERNEL)
        return fill_by_kernel(module, shape, stream);
    if (write->bytes)
        return driver.upload(shape->dst, write->bytes, shape->width, stream);
    return fill_by_driver(shape, stream);
}
