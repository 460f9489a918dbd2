/* A large upload of one repeated element becomes a fill. */
#include "rewrite/constant.h"

#include "base/driver.h"
#include "base/hot.h"
#include "base/period.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/pieces.h"
#include "order/wait.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"
#include "track/in_flight.h"
#include "track/process.h"

/* The upload's own wait, which also lets earlier work finish writing the source. */
static CUresult wait_for_legacy(struct call *call)
{
    struct wait wait = wait_before(call);
    CUresult result = relaxed_legacy_wait();
    if (result == CUDA_SUCCESS)
        wait_after(call, &wait);
    return result;
}

/* A fill needs a multiprocessor where a copy does not. A non-blocking stream's kernel may hold them
 * all until the data lands. Another thread may launch one at any moment, and has time to make the
 * stream as well if the fill must queue. */
static bool may_lack_multiprocessor(const struct context *context,
                                    const struct pending_work *pending)
{
    return (pending->non_blocking_busy ||
            ((context->had_non_blocking || !pending->idle) && !in_flight_has_one_thread())) &&
           rule(KERNEL_NEEDS_SM);
}

/* Waiting and reading the source have left time for such a thread to appear. */
static enum reason submit_fill(struct call *call, const struct pending_work *pending,
                               const struct write *write)
{
    struct pending_work now = work_pending(call->context, NULL);
    return may_lack_multiprocessor(call->context, &now) ? REASON_NON_BLOCKING
                                                        : write_on_debt(call, pending, write);
}

static enum reason upload_rest(struct call *call, const struct fill_shape *filled)
{
    struct wait wait = wait_before(call);
    if (driver.upload_blocking(filled->dst + filled->width,
                               (const unsigned char *)filled->value + filled->width,
                               call->facts.bytes - filled->width) != CUDA_SUCCESS)
        return REASON_FAILED;
    wait_after(call, &wait);
    work_submitted(call->stream, (struct work){0});
    return REASON_REWRITTEN;
}

/* So that a late difference wastes no reading. */
static enum reason fill_and_upload(struct call *call, const struct pending_work *pending,
                                   const struct write *write)
{
    struct exclusion exclusion;
    if (!pending->idle && wait_for_legacy(call) != CUDA_SUCCESS)
        return REASON_FAILED;
    enum reason reason = pieces_begin(call, &exclusion, true);
    if (reason)
        return reason;
    if ((reason = submit_fill(call, pending, write)) == REASON_REWRITTEN)
        reason = upload_rest(call, &write->shape);
    exclusion_end(&exclusion);
    return reason;
}

static enum reason fill(struct call *call, const struct pending_work *pending, struct write *write,
                        bool on_debt)
{
    struct facts *facts = &call->facts;
    struct fill_shape *shape = &write->shape;
    exclusion_announce();
    shape->width = period_extent(shape->value, facts->bytes, shape->value_size);
    if (shape->width <= shape->value_size)
        return REASON_TOO_LARGE;
    if (!on_debt)
        debt_pay(call);
    if (shape->width < facts->bytes)
        return fill_and_upload(call, pending, write);
    enum reason reason = submit_fill(call, pending, write);
    if (reason != REASON_REWRITTEN)
        return reason;
    if (!on_debt && wait_for_legacy(call) != CUDA_SUCCESS)
        return REASON_FAILED;
    facts->constant = (uint32_t)shape->value_size;
    return reason;
}

/* The driver reads it only after its wait. Until then a host function may make it readable, and so
 * may a thread that can tell that the wait is not over. */
static bool source_is_readable(const struct call *call)
{
    if (!call->facts.src || !copy_end_is_pageable(&call->copy.src))
        return false;
    struct pending_work pending = work_pending(call->context, NULL);
    return pending.idle || !(pending.hazard || process_has(PROCESS_SHARED));
}

/* Few large uploads repeat, so the reason for most is their size. */
HOT enum reason constant_screen(const struct call *call)
{
    const struct facts *facts = &call->facts;
    if (facts->bytes <= option(OPTION_COPY_MAX) || !call_is_blocking_line(call, KIND_UPLOAD))
        return REASON_UNRELATED;
    if (!rewriting())
        return REASON_OBSERVING;
    /* The copy engine reads pinned memory faster than we can. */
    bool may_repeat = option(OPTION_CONSTANT_UPLOADS) && !call->excluded &&
                      facts->src_memory == MEMORY_PAGEABLE &&
                      !write_check(call, &call->copy.dst.region, facts->bytes) &&
                      source_is_readable(call) &&
                      period_guess((const void *)facts->src, facts->bytes, FILL_VALUE_MAX);
    return may_repeat ? REASON_NONE : REASON_TOO_LARGE;
}

bool constant_would_skip_wait(const struct call *call)
{
    if (constant_screen(call) || !option(OPTION_COPIES) || process_keeps_order())
        return false;
    struct pending_work pending = work_pending(call->context, NULL);
    return !pending.idle && !may_lack_multiprocessor(call->context, &pending);
}

enum reason constant_attempt(struct call *call)
{
    struct facts *facts = &call->facts;
    const void *source = (const void *)facts->src;
    struct write write = {
        .shape = {.dst = facts->dst, .height = 1, .depth = 1, .value = source},
        .region = &call->copy.dst.region,
    };
    write.shape.value_size = period_guess(source, facts->bytes, FILL_VALUE_MAX);
    if (!write.shape.value_size)
        return REASON_TOO_LARGE;
    struct pending_work pending = work_pending(call->context, NULL);
    if (may_lack_multiprocessor(call->context, &pending))
        return REASON_NON_BLOCKING;
    if (!engine_can_fill(call->context, &pending, &write))
        return REASON_TOO_LARGE;

    bool on_debt = option(OPTION_COPIES) && debt_claim(call, &pending) == REASON_NONE;
    if (!on_debt && wait_for_legacy(call) != CUDA_SUCCESS)
        return REASON_FAILED;
    enum reason reason = fill(call, &pending, &write, on_debt);
    facts->kept_wait = !on_debt || !facts->constant;
    if (reason == REASON_REWRITTEN)
        call_serve(call, on_debt && facts->constant ? debt_commit(call) : CUDA_SUCCESS);
    if (on_debt)
        debt_release();
    return reason;
}
