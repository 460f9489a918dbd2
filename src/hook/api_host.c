/* The preloaded library's side of fill/host.h: a typed fill is one more piece of tracked work. */
#include "fill/host.h"
#include "hook/dispatch.h"
#include "hook/slots.h"
#include "hook/start.h"
#include "rewrite/conceal.h"
#include "track/addresses.h"
#include "track/process.h"

/* The arguments of the call that stands for a fill. Its target takes the first two. */
enum {
    JOB,
    STREAM,
    SHAPES,
    SPANS,
    COUNT
};

const char *fill_host_open_driver(void)
{
    slots_note_api();
    if (!hook_start(true))
        return "cannot open the CUDA driver, libcuda.so.1";
    return hook_driver_lacks() ? "the CUDA driver is too old" : NULL;
}

static void decode(struct call *call)
{
    const struct fill_span *spans = call_pointer(call, SPANS);
    struct region region = {0};
    uses_start(&call->uses, USER_COPY);
    call->submission = (struct submission){.uses = &call->uses, .barrier = true, .partial = true};
    for (const struct fill_span *span = spans; span < spans + call_word(call, COUNT); span++) {
        uint64_t bytes = span->end - span->begin;
        if (!region_holds(&region, span->begin, bytes) || !region_is_plain(&region))
            region = allocations_classify(span->begin);
        if (conceal_refuses(&region, span->begin, bytes))
            call_serve(call, CUDA_ERROR_INVALID_VALUE);
        uses_add_bytes(&call->uses, &region, span->begin, bytes);
        if (!region_is_plain(&region))
            call->submission.work.hazard = REASON_UNLISTED;
        call->facts.bytes += bytes;
    }
}

static void track(struct call *call)
{
    const struct fill_shape *shapes = call_pointer(call, SHAPES);
    for (const struct fill_shape *shape = shapes; shape < shapes + call_word(call, COUNT); shape++)
        if (shape->value_size >= sizeof(void *) && addresses_are_watched())
            addresses_sent(shape->value, shape->value_size, shape->dst);
}

static const struct handler handler = {.decode = decode, .track = track};
static const struct entry entry = {"asyncfill_fill", &handler, EFFECT_SUBMITS, KIND_LAUNCH,
                                   .stream = STREAM};

CUresult fill_host_submit(CUstream stream, const struct fill_shape *shapes,
                          const struct fill_span *spans, size_t count,
                          CUresult (*submit)(void *job, CUstream stream), void *job)
{
    if (!hook_active || self.depth)
        return submit(job, stream);
    struct arguments arguments = {.word = {[JOB] = (uintptr_t)job,
                                           [STREAM] = (uintptr_t)stream,
                                           [SHAPES] = (uintptr_t)shapes,
                                           [SPANS] = (uintptr_t)spans,
                                           [COUNT] = count}};
    return dispatch(&entry, 0, (void *)submit, &arguments, __builtin_frame_address(0));
}

CUstream fill_host_current_stream(void)
{
    if (self.chosen_stream)
        return self.chosen_stream;
    slots_note_api();
    thread_catch_up();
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
