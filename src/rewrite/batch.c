/* A hot run of launches, memsets and small uploads in one stream is held, and goes to the driver as
 * graphs. Our fill kernels carry the writes. */
#include "rewrite/batch.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/hold.h"
#include "order/submit.h"
#include "rewrite/chains.h"
#include "rewrite/conceal.h"
#include "rewrite/held.h"
#include "rewrite/kernels.h"
#include "rewrite/readback.h"
#include "rewrite/rewrite.h"
#include "rewrite/trials.h"
#include "rewrite/upload.h"
#include "rewrite/write.h"
#include "track/addresses.h"
#include "track/imports.h"
#include "track/in_flight.h"

/* A longer one keeps the GPU busy for longer than its call takes. */
enum {
    MEMSET_MAX = 8 << 20
};

/* An asynchronous upload leaves no debt, so other streams' kernels could watch it arrive in pieces,
 * or take every multiprocessor and wait for it. */
bool batch_wants(const struct call *call)
{
    if (call_is_blocking_line(call, KIND_DOWNLOAD))
        return hold_is_active && call->facts.bytes <= FILL_MAILBOX_MAX;
    bool counts = call->operation == OPERATION_LAUNCH ||
                  (call->operation == OPERATION_MEMSET && call->memset.height == 1) ||
                  (call_is_blocking_line(call, KIND_UPLOAD) && call->facts.bytes <= FILL_VALUE_MAX);
    if (!counts || !trials_count())
        return false;
    process_note(PROCESS_BATCHES);
    return true;
}

void batch_forget(void)
{
    if (!process_has(PROCESS_BATCHES) || !rule(BATCH_FORGETS))
        return;
    hold_lock();
    held_submit(KIND_OTHER);
    CUstreamCaptureMode mode = capture_relax();
    if (!rule(BATCH_SPARES_CAPTURE))
        capture_restore(mode);
    chains_forget();
    capture_restore(mode);
    kernels_forget();
    hold_unlock(false);
}

static enum reason check_stream(const struct call *call)
{
    const struct stream *stream = call->stream;
    const struct route *route = call->context->route;
    if (!stream_is_known(stream))
        return REASON_UNLISTED;
    if (stream->kind == STREAM_PER_THREAD) /* the timer could not name it */
        return REASON_PER_THREAD;
    if (held_stream() && held_stream() != stream)
        return REASON_OTHER_STREAMS;
    /* Routing puts markers of its own among a blocking stream's work. */
    if (route && (stream->kind == STREAM_BLOCKING ||
                  (stream->kind == STREAM_LEGACY && route_is_active(route))))
        return REASON_OTHER_STREAMS;
    return stream_is_blocking(stream) || !debt_is_owed() || !rule(NON_BLOCKING_PAYS)
               ? REASON_NONE
               : REASON_NON_BLOCKING;
}

static enum reason check(const struct call *call)
{
    enum reason reason = rewrite_unmet(call, KEEPS_ORDER & ~ALL_CALLS_SEEN);
    if (reason || process_has(PROCESS_BYPASSED))
        return reason ? reason : REASON_BYPASS;
    /* Until then, calls that could tell may go straight to the driver. */
    if (!process_has(PROCESS_BATCHES_SEEN))
        return REASON_WARMING_UP;
    if ((process_has(PROCESS_UNBATCHABLE) && rule(BATCH_HIDDEN_STATE)) ||
        !driver.function_parameter || !driver.kernel_parameter || !driver.kernel_function ||
        !driver.function_attribute)
        return REASON_SPECIAL_LAUNCH;
    /* A host function may open a library or exit, on a thread where the driver takes no work. */
    if (!held_stream() && work_pending(call->context, NULL).opaque_unfinished &&
        rule(BATCH_NO_CALLBACKS))
        return REASON_UNLISTED;
    return check_stream(call);
}

/* For work that leaves no debt. One that is owed gets its marker before a new run. */
static enum reason open_behind_debt(const struct call *call, uint64_t now)
{
    if (!held_stream() && debt_is_owed() && !debt_mark_in(call->context))
        return REASON_THREADS;
    return held_open(call->stream, now) ? REASON_NONE : REASON_FAILED;
}

struct reach {
    const struct context *context;
    bool is_outside;
};

static void note_reach(uint64_t address, void *state)
{
    struct reach *reach = state;
    struct region found[2];
    size_t count = allocations_reached(address, found);
    reach->is_outside |= !count && process_has(PROCESS_SHARED);
    for (size_t i = 0; i < count; i++)
        reach->is_outside |= region_is_visible(&found[i]) || found[i].context != reach->context;
}

/* Between a graph's kernels, the device makes its writes visible to itself alone. So the host or a
 * peer could see one kernel's flag before an earlier kernel's data. */
static bool reaches_outside(const struct call *call, const struct node *node)
{
    if (process_has(PROCESS_ALWAYS_REACHED | PROCESS_HOST_POINTERS) ||
        allocations_escaped_visible())
        return true;
    if (!allocations_visible() && !process_has(PROCESS_SHARED))
        return false;
    struct reach reach = {call->context, process_has(PROCESS_HIDDEN_USES)};
    /* End to end, two arguments may make up one pointer, and a tagged one may lose its alignment.
     */
    const unsigned char *arguments = node->arguments;
    addresses_scan(arguments, node->shape.bytes, note_reach, &reach);
    size_t at = 0;
    for (const uint16_t *size = node->sizes; *size; at += *size++)
        if (at % sizeof(uint64_t) && *size >= sizeof(uint64_t))
            addresses_scan(arguments + at, *size, note_reach, &reach);
    return reach.is_outside;
}

static enum reason hold_launch(const struct call *call, uint64_t now)
{
    if (!call->launch.is_plain)
        return REASON_SPECIAL_LAUNCH;
    enum reason reason = open_behind_debt(call, now);
    if (reason || (reason = kernels_copy(call, held_next())))
        return reason;
    if (reaches_outside(call, held_next()) && rule(BATCH_OWN_MEMORY))
        return REASON_VISIBLE;
    held_add(now);
    return REASON_NONE;
}

/* NULL if no kernel of ours may write the call's bytes just now. */
static const struct fill_module *carrier(const struct call *call, const struct region *target,
                                         struct pending_work *pending)
{
    if (target->kind != MEMORY_DEVICE ||
        conceal_refuses(target, call->facts.dst, call->facts.bytes))
        return NULL;
    *pending = work_pending(call->context, call->stream);
    struct pending_work beside = {.non_blocking_busy =
                                      pending->busy_beside && rule(BATCH_NEEDS_SM)};
    return engine_may_launch(call->context, &beside) ? engine_module(call->context) : NULL;
}

static enum reason hold_memset(const struct call *call, uint64_t now)
{
    struct write write;
    struct pending_work pending;
    if (!option(OPTION_MEMSETS) || call->facts.bytes > MEMSET_MAX ||
        write_from_memset(call, &write))
        return REASON_NO_GAIN;
    const struct fill_module *module = carrier(call, write.region, &pending);
    enum reason reason = module ? open_behind_debt(call, now) : REASON_NO_GAIN;
    if (!reason)
        held_add_fill(module, &write.shape, now);
    return reason;
}

static enum reason hold_upload(struct call *call, uint64_t now)
{
    const struct facts *facts = &call->facts;
    struct pending_work pending;
    if (!option(OPTION_COPIES) || facts->bytes > option(OPTION_COPY_MAX) || upload_check(call) ||
        conceal_refuses(&call->copy.src.region, facts->src, facts->bytes))
        return REASON_NO_GAIN;
    const struct fill_module *module = carrier(call, &call->copy.dst.region, &pending);
    if (!module || facts->bytes > fill_line_value_max(module))
        return REASON_NO_GAIN;
    enum reason reason = debt_claim(call, &pending);
    if (reason)
        return reason;
    if (held_open(call->stream, now) && debt_try_commit(call)) {
        held_add_bytes(module, facts->dst, (const void *)facts->src, facts->bytes, now);
        held_note_debt();
    } else {
        reason = REASON_FAILED;
    }
    debt_release();
    return reason;
}

static void track_held(struct call *call, const struct submission *submission)
{
    in_flight_join();
    submit_after(call, submission, (struct route_ticket){0});
    atomic_store_explicit(&hold_totals.calls, hold_totals.calls + 1, memory_order_relaxed);
}

/* The host is about to wait, so its post ends the run. */
static enum reason hold_readback(struct call *call)
{
    if (held_stream() != call->stream ||
        conceal_refuses(&call->copy.src.region, call->facts.src, call->facts.bytes))
        return REASON_NO_GAIN;
    struct fill_launch post = readback_plan(call, held_next()->arguments);
    if (!post.function)
        return REASON_NO_GAIN;
    held_add_planned(post, clock_ns());
    track_held(call, &readback_submission);
    call->facts.ended_run = held_submit(KIND_DOWNLOAD);
    return REASON_NONE;
}

static enum reason hold(struct call *call)
{
    if (call->facts.kind == KIND_DOWNLOAD)
        return hold_readback(call);
    uint64_t now = clock_ns();
    bool begins_run = !held_stream();
    enum reason reason = call->operation == OPERATION_LAUNCH   ? hold_launch(call, now)
                         : call->operation == OPERATION_MEMSET ? hold_memset(call, now)
                                                               : hold_upload(call, now);
    if (reason)
        return reason;
    struct submission submission = call->submission;
    submission.work.ours = call->operation != OPERATION_LAUNCH;
    track_held(call, &submission);
    trials_note_held(begins_run);
    held_advance(now);
    return REASON_NONE;
}

enum reason batch_screen(const struct call *call)
{
    return call->facts.may_be_held ? REASON_NONE : REASON_UNRELATED;
}

/* Its preconditions are checked under the lock, where no other thread's call can change them. */
enum reason batch_attempt(struct call *call)
{
    enum reason reason = REASON_THREADS;
    call->facts.may_be_held = false;
    imports_are_hooked(); /* it may wait for the loader, whose lock a constructor's call holds */
    if (hold_begin()) {
        if (!(reason = check(call)))
            reason = hold(call);
        hold_unlock(held_stream() != NULL);
    }
    call->facts.held = !reason;
    if (!reason && call->facts.kind != KIND_DOWNLOAD)
        return rewrite_done(call, CUDA_SUCCESS);
    hold_bar_for(call);
    if (!reason)
        return readback_collect(call);
    /* A copy or memset is offered to other rewrites, which give the reason. */
    return call->operation == OPERATION_LAUNCH && reason != REASON_FAILED ? reason : REASON_NONE;
}

void batch_forwarded(struct call *call)
{
    if (call->operation != OPERATION_LAUNCH || call->facts.reason != REASON_NEW_KERNEL)
        return;
    hold_lock();
    held_submit(KIND_LAUNCH);
    kernels_learn(call);
    hold_unlock(false);
}
