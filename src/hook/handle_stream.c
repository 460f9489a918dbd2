/* Streams, events, waits and capture. */
#include "base/rules.h"
#include "hook/contexts.h"
#include "hook/entries.h"
#include "order/submit.h"
#include "track/process.h"

static void after_stream_create(struct call *call)
{
    if (call_succeeded(call))
        contexts_add_stream(call->context, *(CUstream *)call_pointer(call, 0),
                            call_unsigned(call, 1));
}

static void before_stream_destroy(struct call *call)
{
    if (call->stream && call->stream->id)
        contexts_remove_stream(call->stream);
}

const struct handler stream_create_handler = {.after = after_stream_create, .needs = NEEDED_ALWAYS};
const struct handler stream_destroy_handler = {.before = before_stream_destroy,
                                               .needs = NEEDED_ALWAYS};

static void decode_synchronize(struct call *call)
{
    if (!call->context || (call->stream && !stream_is_known(call->stream)))
        return;
    call->operation = OPERATION_SYNCHRONIZE;
    call->facts.needless = work_pending(call->context, NULL).idle;
}

static void decode_named_synchronize(struct call *call)
{
    CUcontext handle = call_pointer(call, 0);
    if (handle)
        call->context = context_find(handle);
    decode_synchronize(call);
}

const struct handler synchronize_handler = {.decode = decode_synchronize};
const struct handler named_synchronize_handler = {.decode = decode_named_synchronize};

/* Another process may record or wait on an interprocess event. */
static void track_event_create(struct call *call)
{
    if (call_unsigned(call, 1) & CU_EVENT_INTERPROCESS)
        process_note(PROCESS_SHARED);
}

/* Where there are no lanes to order, an event call only keeps its stream busy. */
static bool is_routine(const struct call *call)
{
    return !call_route(call) && stream_is_known(call->stream);
}

static void decode_event_record(struct call *call)
{
    call->facts.object = call_word(call, 0);
    call->submission = (struct submission){
        .uses = &uses_nothing, .work.routine = is_routine(call), .covers = true};
}

/* With one context and nothing shared, the event's work is tracked already. */
static void decode_event_wait(struct call *call)
{
    call->facts.object = call_word(call, 1);
    call->submission = (struct submission){.uses = &uses_anything, .awaits = call_pointer(call, 1)};
    if (context_count() > 1 && rule(LISTED_EVENTS))
        call->submission.work.hazard = REASON_UNLISTED;
    else
        call->submission.work.routine = is_routine(call);
}

const struct handler event_create_handler = {.track = track_event_create};
const struct handler event_record_handler = {.decode = decode_event_record};
const struct handler event_wait_handler = {.decode = decode_event_wait};

/* Counted before the debt is paid, so that no thread can run up a new one in between. */
static void track_capture_begin(struct call *call)
{
    (void)call;
    process_count_captures(1);
}

static void after_capture_begin(struct call *call)
{
    if (!call_succeeded(call))
        process_count_captures(-1);
}

static bool is_capturing(const struct call *call)
{
    CUstream handle = call_pointer(call, 0);
    if (handle)
        return stream_in_capture(&(struct stream){.handle = handle});
    return call->stream && stream_in_capture(call->stream);
}

static void before_capture_end(struct call *call)
{
    call->was_capturing = is_capturing(call);
}

/* Some errors end the capture and some leave it open. */
static void after_capture_end(struct call *call)
{
    if (call->was_capturing && (call_succeeded(call) || !is_capturing(call)))
        process_count_captures(-1);
}

const struct handler capture_begin_handler = {
    .track = track_capture_begin, .after = after_capture_begin, .needs = NEEDED_ALWAYS};
const struct handler capture_end_handler = {
    .before = before_capture_end, .after = after_capture_end, .needs = NEEDED_ALWAYS};
