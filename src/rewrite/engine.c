#include "rewrite/engine.h"

#include "base/driver.h"
#include "base/rules.h"
#include "rewrite/state.h"
#include "track/process.h"

#include <string.h>

/* The GPU is behind if an event is still pending this many writes after it was recorded. That
 * backlog outlasts the host's extra time on the next as many pokes, so the GPU never runs dry.
 * After two probes in a row that find no backlog, there is a pause, longer each time. */
enum {
    PROBE_LAG = 32,
    PAUSE_LEAST = 256,
    PAUSE_MOST = 4096
};

bool engine_may_launch(const struct context *context, const struct outlook *outlook)
{
    /* A copy needs no SM, and a non-blocking stream's kernel may hold them all until it lands. */
    return context->rewrites->module && option(OPTION_ENGINE) != ENGINE_DRIVER &&
           !process.dependent_launch && !(outlook->non_blocking_busy && rule(KERNEL_NEEDS_SM));
}

bool engine_can_fill(const struct context *context, const struct outlook *outlook,
                     const struct write *write)
{
    size_t size = write->shape.value_size;
    if ((size == 1 || size == 2 || size == 4) && write->shape.dst % size == 0)
        return true;
    return engine_may_launch(context, outlook) && write->place->kind == MEMORY_DEVICE;
}

static void probe(struct pace *pace)
{
    if (++pace->writes < PROBE_LAG)
        return;
    pace->writes = 0;
    if (pace->recorded) {
        bool was_behind = pace->behind;
        CUstreamCaptureMode mode = capture_relax();
        pace->behind = driver.event_query(pace->probe) == CUDA_ERROR_NOT_READY;
        capture_restore(mode);
        pace->recorded = pace->behind || was_behind;
        pace->pause = pace->behind ? 0 : pace->pause;
        if (!pace->recorded) {
            pace->pause = pace->pause < PAUSE_LEAST ? PAUSE_LEAST : pace->pause;
            pace->writes = -pace->pause;
            pace->pause *= pace->pause < PAUSE_MOST ? 4 : 1;
            return;
        }
    }
    if (!pace->probe && driver.event_create(&pace->probe, CU_EVENT_DISABLE_TIMING))
        pace->probe = NULL;
    /* The write that follows is a barrier too, so this adds no order. */
    pace->recorded = pace->probe && !driver.event_record(pace->probe, CU_STREAM_LEGACY);
    pace->behind &= pace->recorded;
}

/* Between two kernels a poke takes less of the GPU's time than the driver's write, and more of the
 * host's. So it wins when the GPU is far behind, for a write that comes alone. */
static bool poke_wins(struct pace *pace, const struct outlook *outlook)
{
    if (atomic_flag_test_and_set_explicit(&pace->in_use, memory_order_acquire))
        return false;
    uint64_t position = work_position();
    bool wins = outlook->after_kernel && pace->behind && !pace->crowded;
    pace->crowded = position == pace->last_at + 1;
    pace->last_at = position;
    if (outlook->after_kernel)
        probe(pace);
    atomic_flag_clear_explicit(&pace->in_use, memory_order_release);
    return wins;
}

bool engine_is_paced(const struct write *write, const struct stream *stream)
{
    return option(OPTION_ENGINE) == ENGINE_AUTO && write->shape.height == 1 &&
           write->shape.width <= FILL_POKE_MAX && stream->kind == STREAM_LEGACY;
}

unsigned engine_take_pause(const struct context *context)
{
    struct pace *pace = &context->rewrites->pace;
    unsigned writes = 0;
    if (atomic_flag_test_and_set_explicit(&pace->in_use, memory_order_acquire))
        return 0;
    if (pace->writes < 0) {
        writes = (unsigned)-pace->writes;
        pace->writes = 0;
    }
    atomic_flag_clear_explicit(&pace->in_use, memory_order_release);
    return writes;
}

enum carrier engine_choose(const struct context *context, const struct outlook *outlook,
                           const struct write *write, const struct stream *stream)
{
    const struct fill_shape *shape = &write->shape;
    /* A symbol may be __constant__, which CUDA does not promise that a kernel can write. */
    if (!engine_may_launch(context, outlook) ||
        (write->place->kind == MEMORY_SYMBOL && rule(SYMBOL_BY_DRIVER)))
        return CARRIER_DRIVER;
    if (option(OPTION_ENGINE) == ENGINE_KERNEL)
        return CARRIER_KERNEL;
    if (engine_is_paced(write, stream) && poke_wins(&context->rewrites->pace, outlook))
        return CARRIER_POKE;
    return !write->bytes && fill_prefers_kernel(shape) ? CARRIER_KERNEL : CARRIER_DRIVER;
}

static CUresult poke(const struct fill_module *module, const struct write *write, CUstream stream)
{
    const struct fill_shape *shape = &write->shape;
    if (write->bytes)
        return fill_poke(module, shape->dst, write->bytes, shape->width, stream);
    unsigned char bytes[FILL_POKE_MAX];
    for (size_t at = 0; at < shape->width; at += shape->value_size)
        memcpy(bytes + at, shape->value, shape->value_size);
    return fill_poke(module, shape->dst, bytes, shape->width, stream);
}

CUresult engine_submit(const struct context *context, enum carrier carrier,
                       const struct write *write, CUstream stream)
{
    const struct fill_module *module = context->rewrites->module;
    const struct fill_shape *shape = &write->shape;
    if (carrier == CARRIER_POKE && poke(module, write, stream) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    if (carrier == CARRIER_KERNEL && write->bytes)
        return fill_copy_by_kernel(module, shape->dst, write->bytes, shape->width, stream);
    if (carrier == CARRIER_KERNEL)
        return fill_by_kernel(module, shape, stream);
    if (write->bytes)
        return driver.upload(shape->dst, write->bytes, shape->width, stream);
    return fill_by_driver(shape, stream);
}
