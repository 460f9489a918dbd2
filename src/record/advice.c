#include "record/advice.h"

#include "base/driver.h"
#include "base/hash.h"
#include "base/hot.h"
#include "base/options.h"
#include "record/obstacle.h"
#include "record/summary.h"
#include "track/process.h"

enum {
    SAMPLE = 2048, /* calls in all, after which advice costs nothing */
    WAIT_SAMPLES = 64,
    WAIT_PERIOD = 5,  /* a prime, so that each call of a short loop has its turn */
    WINDOW = 16,      /* launches that are read after a call that a bolder mode might rewrite */
    BLOCKS_PER_SM = 4 /* a larger grid leaves another stream's kernel little room */
};

static atomic_int calls_left = SAMPLE;
static atomic_int window;

/* Guarded by the tracking lock. */
static struct {
    const struct stream *stream; /* of the latest kernel; NULL if none could run beside it */
    uint64_t launched_at;
    size_t count;
    uint64_t allocations[USES_MAX];
    uint64_t written_at;  /* the latest write since then that overlap could route */
    bool reached_visible; /* a kernel since the latest kept wait may reach pinned or managed memory
                           */
    uint64_t freed_sizes; /* a bit for each hash */
} seen;

static bool is_sampling(void)
{
    return option(OPTION_MODE) < MODE_OVERLAP && option(OPTION_LOG) != LOG_QUIET &&
           atomic_load_explicit(&calls_left, memory_order_relaxed) > 0;
}

static bool could_rewrite(void)
{
    return !process_has(PROCESS_SHARED) && !process_has(PROCESS_BYPASSED) && !process.captures;
}

static bool could_read_kernels(void)
{
    return could_rewrite() && !process_has(PROCESS_HIDDEN_USES) &&
           !process_has(PROCESS_ALWAYS_REACHED) && !process_has(PROCESS_HOST_POINTERS);
}

HOT bool advice_wants_write(const struct call *call)
{
    const struct facts *facts = &call->facts;
    bool is_small_upload =
        facts->kind == KIND_UPLOAD && !facts->async && facts->bytes <= option(OPTION_COPY_MAX);
    return (facts->kind == KIND_MEMSET || is_small_upload) && facts->blocking_streams > 1 &&
           facts->stream_kind == STREAM_LEGACY && facts->dst_memory == MEMORY_DEVICE &&
           is_sampling();
}

bool advice_wants_launches(void)
{
    return atomic_load_explicit(&window, memory_order_relaxed) > 0;
}

static bool shares_with_latest(uint64_t allocation)
{
    for (size_t i = 0; i < seen.count; i++)
        if (seen.allocations[i] == allocation)
            return true;
    return false;
}

/* Whether only the write's barrier keeps this kernel behind the latest one. */
static bool is_serialised(const struct stream *stream, const struct uses *uses)
{
    const struct context *context = stream->context;
    if (!seen.stream || seen.stream == stream || seen.written_at < seen.launched_at ||
        context->legacy.submitted_at != seen.written_at ||
        context->blocking.waited_at >= seen.written_at ||
        seen.stream->waited_at >= seen.launched_at)
        return false;
    for (size_t i = 0; i < uses->count; i++)
        if (shares_with_latest(uses->list[i].allocation))
            return false;
    return true;
}

static bool leaves_room(const struct context *context, const struct launch *launch)
{
    int sms = 0;
    int per_sm = BLOCKS_PER_SM;
    driver.device_attribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, context->device);
    if (driver.occupancy)
        driver.occupancy(&per_sm, launch->function,
                         (int)(launch->block[0] * launch->block[1] * launch->block[2]),
                         launch->shared);
    return launch_blocks(launch) <
           (uint64_t)sms * (uint64_t)(per_sm < BLOCKS_PER_SM ? per_sm : BLOCKS_PER_SM);
}

static void note_launch(const struct call *call)
{
    const struct launch *launch = &call->launch;
    const struct stream *stream = call->stream;
    struct uses uses;
    uses_start(&uses, USER_KERNEL);
    uses_read_launch(&uses, launch->function, launch->parameters, launch->extra);
    bool has_lane = stream->kind == STREAM_BLOCKING && !uses.unreadable && !uses.visible &&
                    could_read_kernels() && !allocations_escaped() &&
                    !work_pending(call->context, NULL).non_blocking_busy;
    bool has_room = has_lane && leaves_room(call->context, launch);
    track_lock();
    if (has_lane && is_serialised(stream, &uses))
        summary_note_gain(GAIN_BARRIERS);
    seen.stream = has_room ? stream : NULL;
    seen.launched_at = work_position();
    for (seen.count = 0; seen.count < uses.count; seen.count++)
        seen.allocations[seen.count] = uses.list[seen.count].allocation;
    window--;
    calls_left--;
    seen.reached_visible |= uses.unreadable || uses.visible;
    track_unlock();
}

void advice_note_call(const struct call *call)
{
    if (call->operation == OPERATION_LAUNCH && advice_wants_launches() &&
        call->facts.effect == EFFECT_SUBMITS && stream_is_known(call->stream))
        note_launch(call);
    bool is_barrier = advice_wants_write(call);
    bool kept_for_visible = call->facts.reason == REASON_VISIBLE && is_sampling();
    /* After a wait, the program's own order, or the barrier that is then kept, stands anyway. */
    if (call->facts.kind == KIND_EVENT_WAIT && advice_wants_launches()) {
        track_lock();
        seen.stream = NULL;
        track_unlock();
    }
    if (!is_barrier && !kept_for_visible)
        return;
    track_lock();
    bool saw_launches = window > 0;
    if (!saw_launches)
        seen.stream = NULL;
    if (is_barrier)
        seen.written_at = call->context->legacy.submitted_at;
    if (kept_for_visible && saw_launches && !seen.reached_visible && could_read_kernels() &&
        !allocations_escaped_visible())
        summary_note_gain(GAIN_VISIBLE);
    seen.reached_visible &= !kept_for_visible;
    window = WINDOW;
    calls_left--;
    track_unlock();
}

static bool is_candidate(const struct call *call)
{
    if (call->operation == OPERATION_ALLOCATE || call->operation == OPERATION_FREE)
        return option(OPTION_FREES);
    return call_is_blocking_line(call, KIND_UPLOAD) && option(OPTION_COPIES) &&
           call->facts.bytes <= option(OPTION_COPY_MAX);
}

void advice_note_observed(const struct call *call)
{
    const struct facts *facts = &call->facts;
    if (!is_candidate(call) || !call->context || !could_rewrite() ||
        process_has(PROCESS_PRINTF_SIZED) ||
        (facts->dst_memory != MEMORY_DEVICE && facts->dst_memory != MEMORY_SYMBOL))
        return;
    struct pending_work pending = work_pending(call->context, NULL);
    uint64_t size_bit = UINT64_C(1) << hash_word(facts->bytes) % 64;
    track_lock();
    if (facts->kind == KIND_FREE && !pending.hazard && !pending.non_blocking_busy)
        seen.freed_sizes |= size_bit;
    bool is_reuse = facts->kind == KIND_ALLOC && (seen.freed_sizes & size_bit);
    if (is_reuse)
        seen.freed_sizes &= ~size_bit;
    track_unlock();
    if (is_reuse ||
        (facts->kind == KIND_UPLOAD && facts->stream_kind == STREAM_LEGACY && !pending.hazard))
        summary_note_gain(GAIN_WAITS);
}

/* Only while the process is young, and then ever less often. */
HOT void advice_note_wait(const struct call *call)
{
    static atomic_uint waits;
    if (call->facts.kind == KIND_SYNC || !obstacle_matters(call))
        return;
    unsigned count = atomic_load_explicit(&waits, memory_order_relaxed);
    atomic_store_explicit(&waits, count + 1, memory_order_relaxed);
    bool is_due = count < WAIT_SAMPLES * WAIT_PERIOD
                      ? count % WAIT_PERIOD == 0
                      : count % (WAIT_SAMPLES * WAIT_PERIOD + 1) == 0;
    if (is_due && option(OPTION_LOG) != LOG_QUIET)
        summary_note_obstacle(obstacle_of(call));
}
