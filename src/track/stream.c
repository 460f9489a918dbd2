#include "base/driver.h"
#include "base/hot.h"
#include "base/tree.h"
#include "track/context.h"
#include "track/process.h"

#include <stdlib.h>

static HOT_DATA struct tree streams; /* by handle */
static HOT_DATA uint32_t last_id;

/* Records are reused, never freed: another thread may still be in a call on a destroyed stream. */
static HOT_DATA struct stream *spare;

/* The thread's latest find, or the stream that it made last. */
static THREAD_LOCAL struct latest_stream {
    struct stream *stream;
    CUstream handle;
    unsigned handle_generation;
} last;

HOT struct stream *stream_find(struct context *current, CUstream handle)
{
    if (handle == CU_STREAM_LEGACY)
        return current ? &current->legacy : NULL;
    if (handle == CU_STREAM_PER_THREAD)
        return current ? &current->per_thread : NULL;
    if (!last.stream || last.handle != handle ||
        last.handle_generation != process.handle_generation) {
        track_lock();
        last = (struct latest_stream){tree_find(&streams, (uintptr_t)handle), handle,
                                      process.handle_generation};
        track_unlock();
    }
    if (last.stream)
        return last.stream;
    return current ? &current->unknown : NULL;
}

bool stream_in_capture(const struct stream *stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return process.captures && driver.stream_capturing(stream->handle, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void remove_locked(struct stream *stream)
{
    if (stream->kind == STREAM_BLOCKING)
        stream->context->blocking_streams--;
    tree_remove(&streams, (uintptr_t)stream->handle);
    stream->next_spare = spare;
    spare = stream;
    process_invalidate_handles();
}

struct stream *stream_add(struct context *context, CUstream handle, bool blocking)
{
    track_lock();
    /* The driver hands a handle out again only once its stream is gone. */
    struct stream *stream = tree_find(&streams, (uintptr_t)handle);
    if (stream)
        remove_locked(stream);
    if (!spare)
        spare = calloc(1, sizeof *spare);
    stream = spare && tree_insert(&streams, (uintptr_t)handle, spare) ? spare : NULL;
    if (stream) {
        spare = stream->next_spare;
        *stream = (struct stream){
            .handle = handle,
            .context = context,
            .kind = blocking ? STREAM_BLOCKING : STREAM_NON_BLOCKING,
            .id = ++last_id,
            .lane = -1,
        };
        context->blocking_streams += blocking;
        context->had_non_blocking = context->had_non_blocking || !blocking;
        last = (struct latest_stream){stream, handle, process.handle_generation};
    }
    track_unlock();
    return stream;
}

/* A busy stream stays in its group's count, since its work goes on. */
void stream_remove(struct stream *stream)
{
    track_lock();
    if (tree_find(&streams, (uintptr_t)stream->handle) == stream)
        remove_locked(stream);
    track_unlock();
}

void streams_forget(const struct context *context)
{
    for (struct stream *stream = tree_floor(&streams, UINT64_MAX); stream;
         stream = tree_floor(&streams, (uintptr_t)stream->handle - 1))
        if (stream->context == context)
            remove_locked(stream);
}
