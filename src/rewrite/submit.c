#include "rewrite/submit.h"

#include "base/rules.h"
#include "rewrite/debt.h"
#include "rewrite/state.h"
#include "track/in_flight.h"
#include "track/process.h"

const struct uses uses_nothing = {.user = USER_COPY};
const struct uses uses_anything = {.user = USER_COPY, .unreadable = true};

static bool is_placed(const struct stream *stream)
{
    return stream && stream->kind != STREAM_UNKNOWN;
}

static bool may_use_any_stream(const struct call *call)
{
    return call->stream ? call->stream->kind == STREAM_UNKNOWN : !call->names_no_stream;
}

static void settle_debt(struct call *call, const struct submission *submission)
{
    bool pays = false;
    if ((submission->work.doubt && !submission->behind) || !is_placed(call->stream))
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

void submit_before(struct call *call, struct submission *submission)
{
    struct stream *stream = call->stream;
    call_announce(call);
    settle_debt(call, submission);
    /* Work that we cannot read may cross to another context. */
    in_flight_begin(is_placed(stream) && !submission->work.doubt ? stream->context : NULL,
                    in_flight_kind(call, submission));
    if (!is_placed(stream))
        route_unplaced_before(may_use_any_stream(call));
    else if (stream_is_blocking(stream))
        submission->ticket = route_before(stream->context->rewrites->route, stream,
                                          submission->uses, submission->covers);
    if (submission->ends && submission->ticket.covers)
        process_disturb(); /* or another thread's repeats in the stream would count as ended */
}

uint64_t submit_after(struct call *call, const struct submission *submission)
{
    struct stream *stream = call->stream;
    struct work work = submission->work;
    if (!is_placed(stream)) {
        route_unplaced_after(may_use_any_stream(call));
        work.doubt = rule(LISTED_CALLS) ? REASON_UNLISTED : REASON_NONE;
    } else if (submission->ends && submission->ticket.covers) {
        route_ended(stream->context->rewrites->route, stream, submission->ticket);
    } else if (stream_is_blocking(stream)) {
        /* Captured work does not run, but the same stream's later work must not count on it. */
        route_after(stream->context->rewrites->route, stream,
                    process.captures ? &uses_anything : submission->uses, submission->ticket,
                    submission->barrier);
    }
    if (stream && stream->kind != STREAM_UNKNOWN && stream_is_blocking(stream))
        self.last_stream = stream->kind == STREAM_LEGACY ? NULL : stream->handle;
    return work_submitted(stream, work);
}

CUresult submit_forward(struct call *call, struct submission *submission)
{
    submit_before(call, submission);
    CUresult result = call_forward(call);
    /* A call that we cannot read may have done part of its work before it failed. */
    if (result == CUDA_SUCCESS || !is_placed(call->stream))
        submit_after(call, submission);
    return result;
}

CUresult submit_unlisted(struct call *call)
{
    struct submission submission = {.uses = &uses_anything, .work.opaque = true, .covers = true};
    if (rule(LISTED_CALLS))
        submission.work.doubt = REASON_UNLISTED;
    else if (rule(OTHER_CALLS_PAY))
        debt_pay(call);
    return submit_forward(call, &submission);
}

void submit_settle(struct call *call)
{
    debt_pay(call);
    route_unplaced_before(true);
}

void submit_crossed(void)
{
    route_unplaced_after(false);
    work_submitted(NULL, (struct work){.doubt = REASON_UNLISTED});
}

struct wait wait_before(struct call *call)
{
    struct wait wait = {.position = work_position(), .debt = debt_serial()};
    if (call->stream && !is_placed(call->stream))
        route_unplaced_before(true);
    else if (call->context && (!call->stream || stream_is_blocking(call->stream)))
        wait.ticket = route_wait_before(call->context->rewrites->route);
    process_disturb(); /* last, or repeats in between would count as covered */
    return wait;
}

void wait_after(struct call *call, const struct wait *wait)
{
    if (!call->context)
        return;
    route_wait_after(call->context->rewrites->route, call->stream, wait->ticket);
    work_waited(call->context, call->stream, wait->position);
    if (!call->stream || call->stream->kind == STREAM_LEGACY)
        debt_covered(call->context, wait->debt);
}
