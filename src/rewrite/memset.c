/* A memset on device memory holds no host. The gains are in dropping its barrier, and in shapes
 * that the driver writes slowly. */
#include "base/rules.h"
#include "rewrite/advice.h"
#include "rewrite/rewrite.h"
#include "rewrite/slices.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "rewrite/write.h"

#include <limits.h>

/* UINT64_MAX, which no allocation holds, for a shape that the driver refuses. */
static uint64_t extent_of(const struct fill_shape *shape)
{
    uint64_t extent = 0;
    if (shape->dst % shape->value_size || shape->pitch % shape->value_size ||
        (shape->height > 1 && shape->pitch < shape->width) ||
        __builtin_mul_overflow(shape->pitch, shape->height - 1, &extent) ||
        __builtin_add_overflow(extent, shape->width, &extent))
        return UINT64_MAX;
    return extent;
}

/* In the call's own stream, where only a kernel of ours can gain. */
static enum reason by_kernel(struct call *call, const struct outlook *outlook,
                             const struct write *write, struct submission submission)
{
    if (slices_open(call, outlook, write, submission))
        return REASON_REWRITTEN;
    enum carrier carrier = engine_choose(call->context, outlook, write, call->stream);
    if (carrier == CARRIER_DRIVER)
        return REASON_NO_GAIN;
    submission.work.ours = true;
    submit_before(call, &submission);
    if (engine_submit(call->context, carrier, write, call->stream->handle) != CUDA_SUCCESS)
        return REASON_FAILED;
    submit_after(call, &submission);
    return REASON_REWRITTEN;
}

static enum reason attempt(struct call *call, const struct write *write, struct uses *uses,
                           const struct submission *submission)
{
    enum reason reason = state_permits(call, OPTION_MEMSETS);
    if (reason || (reason = write_check(call, write->place, extent_of(&write->shape))))
        return reason;
    if (!stream_is_blocking(call->stream))
        return REASON_NO_GAIN;
    struct outlook outlook = work_outlook(call->context, NULL);
    reason = REASON_NO_GAIN;
    if (call->stream->kind == STREAM_LEGACY) {
        launch_expect_writes();
        uses->user = USER_WRITE;
        reason = write_routed(call, &outlook, write, uses, false);
    }
    if (reason == REASON_REWRITTEN || reason == REASON_FAILED)
        return reason;
    enum reason engine = by_kernel(call, &outlook, write, *submission);
    return engine == REASON_NO_GAIN ? reason : engine;
}

/* More lines in this allocation would be forwarded too, until the engine wants another look. */
static void allow_repeats(struct call *call, const struct write *write)
{
    enum reason reason = call->facts.reason;
    if (write->place->kind != MEMORY_DEVICE || write->place->context != call->context ||
        !call->stream || call->stream->kind == STREAM_UNKNOWN ||
        option(OPTION_ENGINE) == ENGINE_KERNEL || reason == REASON_INVALID ||
        reason == REASON_FAILED || advice_wants_write(call) ||
        (call_route(call) && route_is_active(call_route(call))))
        return;
    bool paced = (reason == REASON_NO_GAIN || reason == REASON_SAFE_BARRIER) &&
                 engine_is_paced(write, call->stream);
    call->repeat = (struct repeat){
        .times = paced ? engine_take_pause(call->context) : UINT_MAX,
        .begin = write->place->begin,
        .end = write->place->end,
        .shift = (unsigned char)(write->shape.value_size / 2),
    };
}

CUresult rewrite_memset(struct call *call, const struct fill_shape *shape)
{
    if (slices_extend(call, shape))
        return CUDA_SUCCESS;
    struct place place = books_classify(shape->dst);
    uint64_t extent = extent_of(shape);
    call->facts.dst_memory = place.kind;
    if (place_refuses(&place, shape->dst, extent == UINT64_MAX ? 1 : extent))
        return CUDA_ERROR_INVALID_VALUE;

    struct uses uses;
    uses_start(&uses, USER_COPY);
    uses_add_bytes(&uses, &place, shape->dst, extent);
    call_set_uses(call, &uses);
    struct submission submission = {.uses = &uses, .barrier = true};
    if (!place_is_plain(&place)) {
        /* It holds the host, which may then read anything. */
        submission.covers = true;
        submission.work.doubt = rule(LISTED_COPIES) ? REASON_UNLISTED : REASON_NONE;
    }
    struct write write = {.shape = *shape, .place = &place};
    call->facts.reason = attempt(call, &write, &uses, &submission);
    if (call->facts.reason == REASON_REWRITTEN)
        return CUDA_SUCCESS;
    allow_repeats(call, &write);
    submission.work.routine = call->repeat.times != 0;
    return submit_forward(call, &submission);
}
