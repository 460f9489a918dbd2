/* Streams, and the legacy stream's barrier: its work waits for all blocking streams of the context,
 * and their later work waits for it. A per-thread default stream is a blocking one. */
#include "api.h"

enum {
    GREATEST_PRIORITY = -5
};

HANDLES(streams, struct sim_stream, 1 << 17);

struct sim_stream *stream_new(struct sim_context *context, unsigned flags)
{
    struct sim_stream *stream = handle_new(&streams, context);
    stream->id = ++model.next_id;
    stream->flags = flags;
    return stream;
}

static void finish(void *object)
{
    struct sim_stream *stream = object;
    capture_abandon(stream);
    work_release(stream->tail);
}

void streams_sweep(const struct sim_context *context)
{
    handles_sweep(&streams, context, finish);
}

void streams_leave_capture(const struct capture *capture)
{
    for (size_t i = 0; i < streams.used; i++)
        if (streams_slots[i].capture == capture)
            streams_slots[i].capture = NULL;
}

static bool is_legacy(const struct sim_stream *stream)
{
    return stream == stream->object.context->legacy;
}

static struct sim_stream *per_thread_stream(struct sim_context *context)
{
    struct sim_thread *thread = this_thread();
    struct sim_stream *stream = handle_find(&streams, thread->streams[context->index].stream);
    if (stream && stream->id == thread->streams[context->index].id)
        return stream;
    stream = stream_new(context, CU_STREAM_DEFAULT);
    thread->streams[context->index].stream = stream;
    thread->streams[context->index].id = stream->id;
    return stream;
}

CUresult stream_find(CUstream handle, struct sim_stream **stream)
{
    if (!handle)
        handle = this_thread()->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
    if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
        *stream = handle_find(&streams, handle);
        return *stream ? (*stream)->object.context->fault : CUDA_ERROR_INVALID_HANDLE;
    }
    TRY(context_check());
    struct sim_context *context = context_current();
    *stream = handle == CU_STREAM_LEGACY ? context->legacy : per_thread_stream(context);
    return CUDA_SUCCESS;
}

CUresult stream_use(CUstream handle, struct sim_stream **stream)
{
    TRY(stream_find(handle, stream));
    if ((*stream)->capture && (*stream)->capture->invalid)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return is_legacy(*stream) ? capture_check_legacy((*stream)->object.context) : CUDA_SUCCESS;
}

/* Makes `work` wait for all that the stream's next work must. */
static void take_turn(const struct sim_stream *stream, struct sim_work *work)
{
    struct sim_context *context = stream->object.context;
    work_needs(work, stream->tail);
    if (!is_legacy(stream)) {
        if (!(stream->flags & CU_STREAM_NON_BLOCKING))
            work_needs(work, context->legacy->tail);
        return;
    }
    /* What is older than the last barrier is already behind it. */
    uint64_t barrier = stream->tail ? stream->tail->id : 0;
    for (struct sim_work *other = newest_work; other && other->id > barrier; other = other->older)
        if (other->context == context && other->blocking && !other->followed)
            work_needs(work, other);
}

void stream_append(struct sim_stream *stream, struct sim_work *work)
{
    take_turn(stream, work);
    work->stream_id = stream->id;
    work->blocking = !(stream->flags & CU_STREAM_NON_BLOCKING);
    if (stream->tail)
        stream->tail->followed = true;
    work_assign(&stream->tail, work);
    work_queue(work);
}

/* The stream holds the result. */
struct sim_work *stream_append_marker(struct sim_stream *stream, struct sim_work *also_after)
{
    struct sim_work *marker = work_marker(stream->object.context);
    work_needs(marker, also_after);
    stream_append(stream, marker);
    work_release(marker);
    return stream->tail;
}

CUresult stream_submit(struct sim_stream *stream, const struct action *action, enum blocking how)
{
    if (stream->capture) {
        capture_add(stream, action, 0);
        return how == ASYNCHRONOUS
                   ? CUDA_SUCCESS
                   : capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    struct sim_work *work = work_new(stream->object.context, action);
    model.counters[SIM_LEGACY_WORK] += is_legacy(stream) && action->kind != MARKER;
    stream_append(stream, work);
    if (how == WAIT_AFTER)
        return schedule_wait(work);
    work_release(work);
    return CUDA_SUCCESS;
}

static struct sim_work *turn_marker(const struct sim_stream *stream)
{
    struct sim_work *turn = work_marker(stream->object.context);
    take_turn(stream, turn);
    work_queue(turn);
    return turn;
}

CUresult stream_wait_for_turn(struct sim_stream *stream)
{
    return schedule_wait(turn_marker(stream));
}

/* What a synchronise or a query covers. For the legacy stream that includes the blocking streams;
 * for any other, nothing is promised beyond its own work. */
static CUresult covered_work(CUstream handle, struct sim_stream **stream, struct sim_work **work)
{
    TRY(stream_use(handle, stream));
    if ((*stream)->capture)
        return capture_invalidate((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    TRY(capture_check_unsafe());
    *work = is_legacy(*stream) ? turn_marker(*stream) : work_hold((*stream)->tail);
    return CUDA_SUCCESS;
}

CUresult stream_synchronize(CUstream handle)
{
    struct sim_stream *stream;
    struct sim_work *work = NULL;
    TRY(covered_work(handle, &stream, &work));
    struct coverage coverage = {stream->object.context, model.next_id, stream->id,
                                is_legacy(stream)};
    if (work)
        TRY(schedule_wait(work));
    pools_settle(&coverage);
    return CUDA_SUCCESS;
}

CUresult stream_query(CUstream handle)
{
    struct sim_stream *stream;
    struct sim_work *work = NULL;
    TRY(covered_work(handle, &stream, &work));
    if (!work)
        return CUDA_SUCCESS;
    /* The legacy stream's marker is new each time, so the count of queries lives in its needs. */
    if (is_legacy(stream) && work->need_count)
        work->queries = work->needs[0]->queries++;
    return schedule_query(work);
}

CUresult stream_create(CUstream *handle, unsigned flags, int priority)
{
    if (!handle || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_stream *stream = stream_new(context_current(), flags);
    if (priority < 0)
        stream->priority = priority < GREATEST_PRIORITY ? GREATEST_PRIORITY : priority;
    *handle = (CUstream)stream;
    return CUDA_SUCCESS;
}

CUresult stream_destroy(CUstream handle)
{
    return handle_destroy(&streams, handle, finish) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult stream_describe(CUstream handle, CUcontext *context, unsigned long long *id,
                         unsigned *flags, int *priority)
{
    struct sim_stream *stream;
    TRY(stream_find(handle, &stream));
    if (context)
        return ANSWER(context, (CUcontext)stream->object.context);
    if (id)
        return ANSWER(id, stream->id);
    return flags ? ANSWER(flags, stream->flags) : ANSWER(priority, stream->priority);
}

CUresult stream_priority_range(int *least, int *greatest)
{
    if (least)
        *least = 0;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return CUDA_SUCCESS;
}
