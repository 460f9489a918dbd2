#include "track/work.h"

#include "base/clock.h"
#include "base/hot.h"
#include "base/rules.h"
#include "track/allocations.h"
#include "track/in_flight.h"
#include "track/process.h"

enum {
    TIME_WANTED = 1,
    DORMANT_NS = 100000000
};

static _Atomic uint64_t position; /* written under the lock */
static uint64_t unplaced_at;      /* the latest work whose stream is not known */
static uint64_t hazard_at;
static uint64_t ours_at;
static uint64_t opaque_at;
static enum reason hazard;
static struct {
    uint32_t thread, context;
    uint64_t at, time;
    bool ended;
} submitter;

static uint64_t advance(void)
{
    uint64_t next = atomic_load_explicit(&position, memory_order_relaxed) + 1;
    atomic_store_explicit(&position, next, memory_order_release);
    return next;
}

static struct stream_group *group_of(const struct stream *stream)
{
    struct context *context = stream->context;
    return stream_is_blocking(stream) ? &context->blocking : &context->non_blocking;
}

static bool is_busy(const struct stream *stream)
{
    return stream->submitted_at > stream->waited_at &&
           stream->submitted_at > group_of(stream)->waited_at;
}

/* Repeats are not tracked until the next wait, so only one after its work shows it to be at rest.
 */
static bool submitter_has_left(const struct context *context)
{
    return submitter.ended ||
           (submitter.at <= context->waited_at && clock_coarse_ns() - submitter.time > DORMANT_NS);
}

static bool is_another_submitter(const struct context *context)
{
    return rule(ONE_SUBMITTER) && submitter.thread != 0 &&
           (submitter.context != context->id ||
            (submitter.thread != self.id && !submitter_has_left(context)));
}

static void note_in_stream(struct stream *stream, struct work *work, uint64_t now)
{
    struct context *context = stream->context;
    struct stream_group *group = group_of(stream);
    group->busy += !is_busy(stream);
    group->submitted_at = stream->submitted_at = now;
    if (work->kernel)
        context->kernel_at = group->kernel_at = now;
    if (work->kernel && context->launch_time == TIME_WANTED)
        atomic_store_explicit(&context->launch_time, clock_ns(), memory_order_relaxed);
    if (work->reaching)
        context->reaching_at = now;
    if (is_another_submitter(context))
        work->hazard = REASON_THREADS;
    submitter.thread = self.id;
    submitter.context = context->id;
    submitter.at = now;
    submitter.time = clock_coarse_ns();
    submitter.ended = false;
}

HOT uint64_t work_submitted(struct stream *stream, struct work work)
{
    track_lock();
    uint64_t now = advance();
    if (stream)
        note_in_stream(stream, &work, now);
    if (!stream || stream->kind == STREAM_UNKNOWN)
        unplaced_at = now;
    if (!work.routine)
        process_invalidate();
    if (work.ours)
        ours_at = now;
    if (work.opaque)
        opaque_at = now;
    if (work.hazard) {
        hazard = work.hazard;
        hazard_at = now;
    }
    track_unlock();
    return now;
}

void work_note_hazard(enum reason reason)
{
    track_lock();
    hazard = reason;
    hazard_at = advance();
    track_unlock();
}

uint64_t work_position(void)
{
    return atomic_load_explicit(&position, memory_order_acquire);
}

static void group_waited(struct stream_group *group, uint64_t from)
{
    if (group->submitted_at > from || group->waited_at > from)
        return;
    group->waited_at = from;
    group->busy = 0;
}

static void stream_waited(struct stream *stream, uint64_t from)
{
    if (stream->submitted_at > from || !is_busy(stream))
        return;
    stream->waited_at = from;
    group_of(stream)->busy--;
}

void work_waited(struct context *context, struct stream *stream, uint64_t from)
{
    track_lock();
    bool covers_unplaced = !stream;
    if (!stream) {
        group_waited(&context->blocking, from);
        group_waited(&context->non_blocking, from);
    } else if (stream->kind == STREAM_LEGACY) {
        group_waited(&context->blocking, from);
        covers_unplaced = !context->had_non_blocking;
    } else if (stream->id != 0) {
        stream_waited(stream, from);
    }
    if (!context->blocking.busy && !context->non_blocking.busy && from > context->waited_at &&
        context->blocking.submitted_at <= from && context->non_blocking.submitted_at <= from &&
        (covers_unplaced || unplaced_at <= context->waited_at))
        context->waited_at = from;
    track_unlock();
}

uint64_t work_take_launch_time(struct context *context)
{
    return atomic_exchange_explicit(&context->launch_time, TIME_WANTED, memory_order_relaxed);
}

void work_note_thread_end(void)
{
    track_lock();
    submitter.ended |= submitter.thread == self.id;
    track_unlock();
}

void work_forget(const struct context *context)
{
    if (submitter.context == context->id)
        submitter.thread = 0;
}

static enum reason hazard_of(const struct context *context, bool in_flight)
{
    if (hazard_at > context->waited_at)
        return hazard;
    if (in_flight || is_another_submitter(context))
        return REASON_THREADS;
    if (context->kernel_at <= context->waited_at)
        return REASON_NONE;
    if (process_has(PROCESS_HOST_POINTERS) && rule(HOST_POINTERS))
        return REASON_HOST_POINTER;
    if (process_has(PROCESS_ALWAYS_REACHED) || allocations_escaped_visible())
        return REASON_VISIBLE;
    if (context->reaching_at > context->waited_at && allocations_visible() && rule(VISIBLE_MEMORY))
        return REASON_VISIBLE;
    return REASON_NONE;
}

HOT struct pending_work work_pending(const struct context *context, const struct stream *stream)
{
    track_lock();
    bool unplaced = unplaced_at > context->waited_at;
    bool own = stream && stream->id != 0 && stream_is_blocking(stream) && is_busy(stream);
    uint64_t now = work_position();
    unsigned in_flight = in_flight_elsewhere(context);
    bool visible =
        in_flight >= IN_FLIGHT_VISIBLE ||
        (in_flight && (process_has(PROCESS_ALWAYS_REACHED) || process_has(PROCESS_HOST_POINTERS) ||
                       allocations_escaped_visible()));
    struct pending_work pending = {
        .hazard = hazard_of(context, in_flight),
        .idle = !unplaced && !in_flight && !context->blocking.busy && !context->non_blocking.busy,
        .non_blocking_busy =
            context->non_blocking.busy || ((unplaced || in_flight) && context->had_non_blocking),
        .others_busy = unplaced || context->blocking.busy > (unsigned)own,
        .after_kernel = context->kernel_at == now && context->legacy.submitted_at == now &&
                        is_busy(&context->legacy),
        .opaque_unfinished = opaque_at > context->waited_at,
        .reaching_unfinished =
            visible || context->reaching_at > context->waited_at ||
            (context->kernel_at > context->waited_at && allocations_escaped_visible()),
        .visible_in_flight = visible || in_flight >= IN_FLIGHT_UPLOAD,
        .ours_unfinished = ours_at > context->waited_at,
    };
    if (!stream || stream->kind == STREAM_LEGACY)
        pending.busy_beside = pending.non_blocking_busy;
    else
        pending.busy_beside =
            pending.others_busy || in_flight ||
            context->non_blocking.busy > (unsigned)(!stream_is_blocking(stream) && is_busy(stream));
    pending.non_blocking_may_poll =
        pending.non_blocking_busy &&
        (unplaced || pending.opaque_unfinished ||
         context->non_blocking.kernel_at > context->non_blocking.waited_at);
    track_unlock();
    return pending;
}
