/* The preloaded library's side of fill/host.h: a typed fill is one more piece of tracked work. */
#include "fill/host.h"
#include "hook/dispatch.h"
#include "hook/start.h"
#include "rewrite/submit.h"
#include "track/addresses.h"
#include "track/process.h"

struct fill_call {
    struct call call;
    CUstream stream;
    const struct fill_shape *shapes;
    const struct fill_span *spans;
    size_t count;
    CUresult (*submit)(void *job, CUstream stream);
    void *job;
};

const char *fill_host_open_driver(void)
{
    if (!hook_start(true))
        return "cannot open the CUDA driver, libcuda.so.1";
    return hook_driver_lacks() ? "the CUDA driver is too old" : NULL;
}

static CUresult handle_fill(struct call *call)
{
    const struct fill_call *fill = (const struct fill_call *)call;
    struct uses uses;
    uses_start(&uses, USER_COPY);
    struct submission submission = {.uses = &uses, .barrier = true};
    struct place place = {0};
    for (const struct fill_span *span = fill->spans; span < fill->spans + fill->count; span++) {
        uint64_t bytes = span->end - span->begin;
        if (!place_holds(&place, span->begin, bytes) || !place_is_plain(&place))
            place = books_classify(span->begin);
        if (place.kept)
            return CUDA_ERROR_INVALID_VALUE;
        uses_add_bytes(&uses, &place, span->begin, bytes);
        if (!place_is_plain(&place))
            submission.work.doubt = REASON_UNLISTED;
        call->facts.bytes += bytes;
        const struct fill_shape *shape = &fill->shapes[span - fill->spans];
        if (shape->value_size >= sizeof(void *) && addresses_are_watched())
            addresses_sent(shape->value, shape->value_size, shape->dst);
    }
    call_set_uses(call, &uses);
    submit_before(call, &submission);
    CUresult result = fill->submit(fill->job, fill->stream);
    submission.barrier = result == CUDA_SUCCESS;
    uses.unreadable |= !submission.barrier;
    submit_after(call, &submission); /* a fill in several steps may fail after the first */
    return result;
}

CUresult fill_host_submit(CUstream stream, const struct fill_shape *shapes,
                          const struct fill_span *spans, size_t count,
                          CUresult (*submit)(void *job, CUstream stream), void *job)
{
    if (!hook_active || self.depth)
        return submit(job, stream);
    struct fill_call fill = {
        .call.facts = {.entry = "asyncfill_fill",
                       .frame = __builtin_frame_address(0),
                       .kind = KIND_LAUNCH,
                       .async = true},
        .stream = stream,
        .shapes = shapes,
        .spans = spans,
        .count = count,
        .submit = submit,
        .job = job,
    };
    return dispatch_call(&fill.call, handle_fill, true, stream ? stream : CU_STREAM_LEGACY);
}

CUstream fill_host_current_stream(void)
{
    if (self.chosen_stream)
        return self.chosen_stream;
    /* Another thread may have destroyed it. */
    if (self.last_stream != CU_STREAM_PER_THREAD && !stream_find(NULL, self.last_stream))
        return NULL;
    return self.last_stream;
}

void fill_host_set_current_stream(CUstream stream)
{
    self.chosen_stream = stream;
    self.last_stream = NULL;
}
