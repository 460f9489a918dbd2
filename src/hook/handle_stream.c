/* Streams, events, waits and capture. */
#include "base/driver.h"
#include "base/rules.h"
#include "hook/handlers.h"
#include "rewrite/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "track/process.h"

CUresult handle_stream_create(struct call *call)
{
    CUresult result = call_forward(call);
    if (result != CUDA_SUCCESS)
        return result;
    CUstream handle = *(CUstream *)call_pointer(call, 0);
    bool blocking = !(call_unsigned(call, 1) & CU_STREAM_NON_BLOCKING);
    struct stream *stream = call->context ? stream_add(call->context, handle, blocking) : NULL;
    if (stream) {
        route_stream_created(call->context->rewrites->route, stream);
        return result;
    }
    process_bypass("a stream could not be tracked", "");
    if (blocking && option(OPTION_MODE) >= MODE_OVERLAP && context_count())
        relaxed_legacy_wait(); /* it cannot be put behind dropped barriers */
    return result;
}

/* The record goes first, since the handle may be another stream's as soon as the driver is done. */
CUresult handle_stream_destroy(struct call *call)
{
    struct stream *stream = call->stream;
    call_announce(call);
    if (stream && stream->id) {
        route_stream_destroyed(stream->context->rewrites->route, stream);
        if (self.last_stream == stream->handle)
            self.last_stream = NULL;
        stream_remove(stream);
    }
    return call_forward(call);
}

CUresult handle_synchronize(struct call *call)
{
    return rewrite_synchronize(call);
}

CUresult handle_named_synchronize(struct call *call)
{
    CUcontext handle = call_pointer(call, 0);
    if (handle)
        call->context = context_find(handle);
    return rewrite_synchronize(call);
}

/* Unlike a synchronise, it is not known to flush device printf, so it does not count as a wait. */
CUresult handle_stream_query(struct call *call)
{
    call_announce(call);
    if (rule(QUERIES_PAY))
        debt_pay(call);
    struct wait wait = wait_before(call);
    struct route_cover cover = route_cover_begin(call_route(call), call->stream, wait.ticket);
    CUresult result = cover.instead ? driver.event_query(cover.instead) : call_forward(call);
    if (result == CUDA_SUCCESS && !cover.instead)
        route_wait_after(call_route(call), call->stream, wait.ticket);
    return route_cover_end(&cover, result, true);
}

CUresult handle_event_progress(struct call *call)
{
    call->facts.object = call_word(call, 0);
    call_announce(call);
    if (rule(QUERIES_PAY))
        debt_pay(call);
    return call_forward(call);
}

/* Where there are no lanes to order, more of the same only keeps the stream busy. */
static CUresult submit_event(struct call *call, struct submission submission, int stream_index)
{
    submission.work.routine = !submission.work.doubt && !calls_recorded && !call_route(call) &&
                              call->stream && call->stream->kind != STREAM_UNKNOWN;
    call->repeat.times = submission.work.routine;
    call->repeat.stream = call_pointer(call, stream_index);
    return submit_forward(call, &submission);
}

CUresult handle_event_record(struct call *call)
{
    call->facts.object = call_word(call, 0);
    return submit_event(call, (struct submission){.uses = &uses_nothing, .covers = true}, 1);
}

/* With one context and nothing shared, the event's work is in the books already. */
CUresult handle_event_wait(struct call *call)
{
    struct submission submission = {.uses = &uses_anything};
    call->facts.object = call_word(call, 1);
    /* The driver submits nothing for an event that is over, and so follows no barrier. */
    struct route *route = call_route(call);
    if (route && route_ever_dropped(route) && !process.captures && rule(ROUTE_OWN_WORK) &&
        driver.event_query(call_pointer(call, 1)) == CUDA_SUCCESS)
        return call_forward(call);
    if (context_count() > 1 && rule(LISTED_EVENTS))
        submission.work.doubt = REASON_UNLISTED;
    return submit_event(call, submission, 0);
}

/* Counted before paying, so that no thread can run up a new debt in between. */
CUresult handle_capture_begin(struct call *call)
{
    call_announce(call);
    process.captures++;
    if (rule(CAPTURE_PAYS))
        debt_pay(call);
    route_unplaced_before(!call->stream || call->stream->kind == STREAM_UNKNOWN);
    CUresult result = call_forward(call);
    if (result != CUDA_SUCCESS)
        process.captures--;
    route_unplaced_after(false);
    work_submitted(NULL, (struct work){0});
    return result;
}

static bool is_capturing(const struct call *call)
{
    CUstream handle = call_pointer(call, 0);
    if (handle)
        return stream_in_capture(&(struct stream){.handle = handle});
    return call->stream && stream_in_capture(call->stream);
}

/* Some errors end the capture and some leave it open. */
CUresult handle_capture_end(struct call *call)
{
    bool was_capturing = is_capturing(call);
    CUresult result = call_forward(call);
    if (was_capturing && (result == CUDA_SUCCESS || !is_capturing(call)))
        process.captures--;
    return result;
}
