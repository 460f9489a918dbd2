#include "order/order.h"

#include "base/driver.h"
#include "base/hot.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/flush.h"
#include "order/submit.h"
#include "track/exclusion.h"
#include "track/process.h"

static bool is_legacy(const struct call *call)
{
    return call->stream && call->stream->kind == STREAM_LEGACY;
}

/* A real free waits for every stream anyway, and that is quicker than placing a marker first.
 * Beside a pool that wait would be a barrier, which a free is not. */
static void before_release(struct call *call)
{
    if (call->facts.kind == KIND_RESET)
        exclusion_await(NULL);
    uint64_t serial = debt_serial();
    if (call->submission.waits && debt_is_owed() && !process_has(PROCESS_POOLS) &&
        relaxed_legacy_wait() == CUDA_SUCCESS)
        debt_covered(call->current, serial);
    debt_pay(call);
}

static void before_wait(struct call *call, struct ordering *ordering)
{
    bool covers_marker = call->context && (!call->stream || is_legacy(call));
    if (ordering->effect == EFFECT_WAITS && covers_marker)
        debt_pay_elsewhere(call);
    else if (rule(QUERIES_PAY))
        debt_pay(call);
    ordering->wait = wait_before(call);
    ordering->cover = route_cover_begin(call_route(call), call->stream, ordering->wait.ticket);
}

/* Unlike a synchronise, a query is not known to flush device printf, so it counts as no wait. */
static CUresult after_wait(struct call *call, const struct ordering *ordering, CUresult result)
{
    bool only_asks = ordering->effect == EFFECT_QUERIES;
    bool found_ended = result == CUDA_SUCCESS && !ordering->cover.instead;
    if (found_ended && only_asks)
        route_wait_after(call_route(call), call->stream, ordering->wait.ticket);
    else if (found_ended)
        wait_after(call, &ordering->wait);
    return route_cover_end(&ordering->cover, result, only_asks);
}

/* The driver submits nothing for a wait on an event that is over, and so follows no barrier. */
static bool submits_nothing(const struct call *call)
{
    const struct route *route = call_route(call);
    return call->submission.awaits && route && route_ever_dropped(route) && !process.captures &&
           rule(ROUTE_OWN_WORK) && driver.event_query(call->submission.awaits) == CUDA_SUCCESS;
}

static void describe_opaque(struct call *call)
{
    call->submission = (struct submission){
        .uses = &uses_anything,
        .work = {.opaque = true, .hazard = rule(LISTED_CALLS) ? REASON_UNLISTED : REASON_NONE},
        .covers = true,
        .crosses = call->submission.crosses,
    };
    if (!rule(LISTED_CALLS) && rule(OTHER_CALLS_PAY))
        debt_pay(call);
}

static HOT void before_work(struct call *call, struct ordering *ordering)
{
    const struct submission *submission = &call->submission;
    if (submission->crosses)
        flush(call, FLUSH_ORDER);
    if (submission->waits && !is_legacy(call) && rule(QUERIES_PAY))
        debt_pay(call);
    ordering->ticket = submit_before(call, submission);
    if (submission->waits)
        ordering->wait = wait_before(call);
}

static void after_work(struct call *call, const struct ordering *ordering, bool succeeded)
{
    struct submission submission = call->submission;
    if (succeeded && submission.waits)
        wait_after(call, &ordering->wait);
    if (!succeeded && submission.partial)
        submission = (struct submission){.uses = &uses_anything, .work = submission.work};
    /* A blocking upload may still be on its way, and a call that we cannot place may have done
     * part of its work before it failed. */
    bool is_over = submission.waits && is_legacy(call) && call->facts.kind == KIND_DOWNLOAD;
    if (succeeded ? !is_over : call->submission.partial || !stream_is_known(call->stream))
        submit_after(call, &submission, ordering->ticket);
    if (submission.crosses) {
        route_unplaced_after(false);
        work_submitted(NULL, (struct work){.hazard = REASON_UNLISTED});
    }
}

HOT void order_before(struct call *call, struct ordering *ordering)
{
    ordering->effect = submits_nothing(call) ? EFFECT_NONE : call->facts.effect;
    ordering->cover.instead = NULL;
    switch (ordering->effect) {
    case EFFECT_NONE:
    case EFFECT_CLOSES:
        break;
    case EFFECT_FOLLOWS:
        if (rule(OTHER_CALLS_PAY))
            debt_pay(call);
        break;
    case EFFECT_OBSERVES:
        if (rule(QUERIES_PAY))
            debt_pay(call);
        break;
    case EFFECT_QUERIES:
    case EFFECT_WAITS:
        before_wait(call, ordering);
        break;
    case EFFECT_RELEASES:
        before_release(call);
        break;
    case EFFECT_CAPTURES:
        wait_before_capture();
        exclusion_await(call->stream);
        if (rule(CAPTURE_PAYS))
            debt_pay(call);
        route_unplaced_before(!stream_is_known(call->stream));
        break;
    case EFFECT_OPAQUE:
    case EFFECT_GATES:
        describe_opaque(call);
        before_work(call, ordering);
        break;
    case EFFECT_SUBMITS:
        before_work(call, ordering);
        break;
    }
}

CUresult order_call(const struct call *call, const struct ordering *ordering)
{
    if (!ordering->cover.instead)
        return call_forward(call);
    bool only_asks = ordering->effect == EFFECT_QUERIES;
    return (only_asks ? driver.event_query : driver.event_synchronize)(ordering->cover.instead);
}

HOT CUresult order_after(struct call *call, const struct ordering *ordering, CUresult result)
{
    switch (ordering->effect) {
    case EFFECT_QUERIES:
    case EFFECT_WAITS:
        return after_wait(call, ordering, result);
    case EFFECT_CAPTURES:
        route_unplaced_after(false);
        work_submitted(NULL, (struct work){0});
        return result;
    case EFFECT_SUBMITS:
    case EFFECT_OPAQUE:
    case EFFECT_GATES:
        after_work(call, ordering, result == CUDA_SUCCESS);
        return result;
    default:
        return result;
    }
}

CUresult order_forward(struct call *call)
{
    struct ordering ordering;
    order_before(call, &ordering);
    return order_after(call, &ordering, order_call(call, &ordering));
}
