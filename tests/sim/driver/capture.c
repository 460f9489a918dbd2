/* Stream capture, and the calls that each of its modes forbids. */
#include "api.h"

#include <stdlib.h>

static struct capture *captures;

struct capture *capture_find(uint64_t id)
{
    struct capture *capture = captures;
    while (capture && capture->id != id)
        capture = capture->next;
    return capture;
}

CUresult capture_invalidate(struct capture *capture, CUresult error)
{
    if (capture)
        capture->invalid = true;
    return error;
}

CUresult capture_check_unsafe(void)
{
    const struct sim_thread *thread = this_thread();
    CUresult result = CUDA_SUCCESS;
    if (thread->capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return result;
    for (struct capture *capture = captures; capture; capture = capture->next) {
        bool own = capture->thread == thread->id && capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
        bool global = capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                      thread->capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
        if (own || global)
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
    return result;
}

static struct capture *blocking_capture(struct capture *capture, const struct sim_context *context)
{
    while (capture && !(capture->has_blocking_stream && capture->origin->object.context == context))
        capture = capture->next;
    return capture;
}

CUresult capture_check_legacy(const struct sim_context *context)
{
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = blocking_capture(captures, context); capture;
         capture = blocking_capture(capture->next, context))
        result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    return result;
}

CUresult capture_check_context(const struct sim_context *context)
{
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next)
        if (capture->origin->object.context == context)
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return result;
}

void capture_join(struct capture *capture, struct sim_stream *stream)
{
    stream->capture = capture;
    stream->captured_tail = 0;
    capture->has_blocking_stream |= !(stream->flags & CU_STREAM_NON_BLOCKING);
}

void capture_add(struct sim_stream *stream, const struct action *action, size_t also_after)
{
    stream->captured_tail =
        graph_append(&stream->capture->graph, action, stream->captured_tail, also_after);
}

CUresult capture_begin(CUstream handle, CUstreamCaptureMode mode)
{
    struct sim_stream *stream;
    TRY(stream_find(handle, &stream));
    if (mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    if (stream == stream->object.context->legacy)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    struct capture *capture = must_allocate(sizeof *capture);
    *capture = (struct capture){.next = captures,
                                .id = ++model.next_id,
                                .thread = this_thread()->id,
                                .mode = mode,
                                .origin = stream};
    captures = capture;
    capture_join(capture, stream);
    return CUDA_SUCCESS;
}

static void discard(struct capture *capture)
{
    struct capture **link = &captures;
    while (*link != capture)
        link = &(*link)->next;
    *link = capture->next;
    streams_leave_capture(capture);
    graph_clear(&capture->graph);
    free(capture);
}

void capture_abandon(const struct sim_stream *stream)
{
    if (stream->capture && stream->capture->origin == stream)
        discard(stream->capture);
}

static bool all_joined(const struct capture *capture)
{
    const struct graph *graph = &capture->graph;
    bool *reached = must_allocate(graph->count + 1);
    bool joined = true;
    reached[capture->origin->captured_tail] = true;
    for (size_t number = graph->count; number > 0; number--) {
        const struct node *node = &graph->nodes[number - 1];
        if (reached[number])
            reached[node->needs[0]] = reached[node->needs[1]] = true;
        else if (node->action.kind != MARKER)
            joined = false;
    }
    free(reached);
    return joined;
}

static CUresult verdict(const struct capture *capture)
{
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED && capture->thread != this_thread()->id)
        return CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    if (capture->invalid)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    return all_joined(capture) ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

CUresult capture_end(CUstream handle, CUgraph *graph)
{
    struct sim_stream *stream;
    TRY(stream_find(handle, &stream));
    struct capture *capture = stream->capture;
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (capture->origin != stream)
        return capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    CUresult result = verdict(capture);
    if (graph)
        *graph = result ? NULL : graph_adopt(&capture->graph);
    discard(capture);
    return result;
}

CUresult capture_status(CUstream handle, CUstreamCaptureStatus *status, cuuint64_t *id)
{
    struct sim_stream *stream;
    TRY(stream_find(handle, &stream));
    const struct sim_context *context = stream->object.context;
    if (stream == context->legacy && blocking_capture(captures, context))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (!stream->capture)
        return ANSWER(status, CU_STREAM_CAPTURE_STATUS_NONE);
    if (id)
        *id = stream->capture->id;
    return ANSWER(status, stream->capture->invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE);
}

CUresult capture_exchange_mode(CUstreamCaptureMode *mode)
{
    if (!mode || *mode > CU_STREAM_CAPTURE_MODE_RELAXED)
        return CUDA_ERROR_INVALID_VALUE;
    CUstreamCaptureMode previous = this_thread()->capture_mode;
    this_thread()->capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}
