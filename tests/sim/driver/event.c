#include "api.h"

struct event {
    struct sim_object object;
    unsigned flags;
    struct sim_work *record;
    uint64_t capture; /* if last recorded in one */
    size_t captured_node;
};

HANDLES(events, struct event, 1 << 20);

static void finish(void *event)
{
    work_release(((struct event *)event)->record);
}

void events_sweep(const struct sim_context *context)
{
    handles_sweep(&events, context, finish);
}

static CUresult find(CUevent handle, struct event **event)
{
    *event = handle_find(&events, handle);
    return *event ? (*event)->object.context->fault : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult find_for_host(CUevent handle, struct event **event)
{
    TRY(find(handle, event));
    if ((*event)->capture)
        return capture_invalidate(capture_find((*event)->capture), CUDA_ERROR_CAPTURED_EVENT);
    return capture_check_unsafe();
}

CUresult event_create(CUevent *handle, unsigned flags)
{
    unsigned known = CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS;
    bool timed_across_processes =
        (flags & CU_EVENT_INTERPROCESS) && !(flags & CU_EVENT_DISABLE_TIMING);
    if (!handle || (flags & ~known) || timed_across_processes)
        return CUDA_ERROR_INVALID_VALUE;
    struct event *event = handle_new(&events, context_current());
    event->flags = flags;
    *handle = (CUevent)event;
    return CUDA_SUCCESS;
}

CUresult event_destroy(CUevent handle)
{
    return handle_destroy(&events, handle, finish) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult event_record(CUevent handle, CUstream stream_handle)
{
    struct event *event;
    struct sim_stream *stream;
    TRY(find(handle, &event));
    TRY(stream_use(stream_handle, &stream));
    if (event->object.context != stream->object.context)
        return CUDA_ERROR_INVALID_HANDLE;
    event->capture = stream->capture ? stream->capture->id : 0;
    event->captured_node = stream->captured_tail;
    work_assign(&event->record, stream->capture ? NULL : stream_append_marker(stream, NULL));
    return CUDA_SUCCESS;
}

CUresult event_record_context(CUcontext context_handle, CUevent handle)
{
    struct event *event;
    TRY(find(handle, &event));
    if (event->object.context != context_find(context_handle))
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(capture_check_context(event->object.context));
    event->capture = 0;
    work_release(event->record);
    event->record = work_behind_context(event->object.context);
    return CUDA_SUCCESS;
}

CUresult event_query(CUevent handle)
{
    struct event *event;
    TRY(find_for_host(handle, &event));
    return event->record ? schedule_query(work_hold(event->record)) : CUDA_SUCCESS;
}

CUresult event_synchronize(CUevent handle)
{
    struct event *event;
    TRY(find_for_host(handle, &event));
    const struct sim_work *record = event->record;
    if (!record)
        return CUDA_SUCCESS;
    struct coverage coverage = {record->context, record->id, record->stream_id, false};
    bool waits = !record->done;
    TRY(schedule_wait(work_hold(event->record)));
    if (waits)
        pools_settle(&coverage);
    return CUDA_SUCCESS;
}

static CUresult check_timed(CUevent handle)
{
    struct event *event;
    TRY(find_for_host(handle, &event));
    bool timed = event->record && !(event->flags & CU_EVENT_DISABLE_TIMING);
    return timed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult event_elapsed(float *milliseconds, CUevent start, CUevent end)
{
    TRY(check_timed(start));
    TRY(check_timed(end));
    TRY(event_query(end));
    TRY(event_query(start));
    return ANSWER(milliseconds, 1.0F);
}

static CUresult wait_in_capture(struct sim_stream *stream, const struct event *event)
{
    struct capture *capture = capture_find(event->capture);
    if (!capture)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream == stream->object.context->legacy)
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream->capture && stream->capture != capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    if (!stream->capture)
        capture_join(capture, stream);
    capture_add(stream, &(struct action){.kind = MARKER}, event->captured_node);
    return CUDA_SUCCESS;
}

CUresult event_wait(CUstream stream_handle, CUevent handle)
{
    struct event *event;
    struct sim_stream *stream;
    TRY(find(handle, &event));
    TRY(stream_use(stream_handle, &stream));
    if (event->capture)
        return wait_in_capture(stream, event);
    if (event->record && stream->capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    /* For one that is over nothing is submitted, so the stream follows no barrier either. */
    if (event->record && !event->record->done)
        stream_append_marker(stream, event->record);
    return CUDA_SUCCESS;
}

CUresult event_export(CUipcEventHandle *exported, CUevent handle)
{
    struct event *event;
    TRY(find(handle, &event));
    if (!(event->flags & CU_EVENT_INTERPROCESS))
        return CUDA_ERROR_INVALID_HANDLE;
    return ANSWER(exported, (CUipcEventHandle){{0}});
}
