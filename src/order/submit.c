#include "order/submit.h"

#include "base/driver.h"
#include "base/hot.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/hold.h"
#include "track/in_flight.h"
#include "track/process.h"

const struct uses uses_nothing = {.user = USER_COPY};
const struct uses uses_anything = {.user = USER_COPY, .unreadable = true};

static bool may_use_any_stream(const struct call *call)
{
    return call->stream ? call->stream->kind == STREAM_UNKNOWN : !call->names_no_stream;
}

static void settle_debt(struct call *call, const struct submission *submission)
{
    bool pays = false;
    if ((submission->work.hazard && !submission->behind) || !stream_is_known(call->stream))
        pays = rule(OTHER_CALLS_PAY);
    else if (!stream_is_blocking(call->stream))
        pays = rule(NON_BLOCKING_PAYS);
    if (pays)
        debt_pay(call);
    else
        debt_mark(call);
}

static enum in_flight in_flight_kind(const struct call *call, const struct submission *submission)
{
    bool may_poll = submission->work.kernel && call->stream && !stream_is_blocking(call->stream);
    if (submission->work.reaching || submission->uses->unreadable || may_poll)
        return IN_FLIGHT_VISIBLE;
    return call->facts.kind == KIND_UPLOAD ? IN_FLIGHT_UPLOAD : IN_FLIGHT_WORK;
}

HOT struct route_ticket submit_before(struct call *call, const struct submission *submission)
{
    struct stream *stream = call->stream;
    struct route_ticket ticket = {0};
    settle_debt(call, submission);
    /* Work that we cannot read may cross to another context. */
    in_flight_begin(stream_is_known(stream) && !submission->work.hazard ? stream->context : NULL,
                    submission->crosses ? NULL : stream, in_flight_kind(call, submission));
    if (!stream_is_known(stream))
        route_unplaced_before(may_use_any_stream(call));
    else if (stream_is_blocking(stream))
        ticket = route_before(stream->context->route, stream, submission->uses, submission->covers);
    if (submission->ends && ticket.covers)
        process_invalidate(); /* or another thread's repeats in the stream would count as ended */
    return ticket;
}

HOT uint64_t submit_after(struct call *call, const struct submission *submission,
                          struct route_ticket ticket)
{
    struct stream *stream = call->stream;
    struct work work = submission->work;
    thread_catch_up();
    if (!stream_is_known(stream)) {
        route_unplaced_after(may_use_any_stream(call));
        work.hazard = rule(LISTED_CALLS) ? REASON_UNLISTED : REASON_NONE;
    } else if (submission->ends && ticket.covers) {
        route_ended(stream->context->route, stream, ticket);
    } else if (stream_is_blocking(stream)) {
        /* Captured work does not run, but the same stream's later work must not count on it. */
        route_after(stream->context->route, stream,
                    process.captures ? &uses_anything : submission->uses, ticket,
                    submission->barrier);
    }
    if (stream && stream->kind != STREAM_UNKNOWN && stream_is_blocking(stream))
        self.last_stream = stream->kind == STREAM_LEGACY ? NULL : stream->handle;
    return work_submitted(stream, work);
}

static bool is_behind_debt(const struct stream *stream)
{
    CUcontext current = NULL;
    if (!stream_is_blocking(stream) || driver.context_current(&current) != CUDA_SUCCESS ||
        current != stream->context->handle)
        return false;
    if (!option(OPTION_BATCHING))
        return debt_mark_in(stream->context);
    hold_bar(KIND_OTHER); /* or the debt might be a held upload's by now */
    bool is_marked = debt_mark_in(stream->context);
    hold_lift();
    return is_marked;
}

bool submit_can_repeat(const struct stream *stream, bool is_kernel)
{
    const struct route *route = stream->context->route;
    /* Unlike a kernel, an event call may submit nothing, which matters to a borrowed stream. */
    if (route && (route_has_dropped(route) || (!is_kernel && route_ever_dropped(route)) ||
                  (stream->kind == STREAM_LEGACY && route_is_active(route))))
        return false;
    return !hold_is_active && (!debt_is_owed() || is_behind_debt(stream));
}

void submit_repeat(struct stream *stream, bool is_kernel)
{
    thread_catch_up();
    if (stream_is_blocking(stream))
        route_after(stream->context->route, stream, &uses_anything, (struct route_ticket){0}, true);
    work_submitted(stream,
                   (struct work){.routine = true, .kernel = is_kernel, .reaching = is_kernel});
}
