/* A memset becomes a kernel in its own stream, where the driver would write it more slowly. */
#include "rewrite/kernel_memset.h"

#include "order/submit.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"

enum reason kernel_memset_screen(const struct call *call)
{
    (void)call;
    return REASON_NONE;
}

enum reason kernel_memset_attempt(struct call *call)
{
    struct write write;
    enum reason reason = write_from_memset(call, &write);
    if (reason || !stream_is_blocking(call->stream))
        return reason ? reason : REASON_NO_GAIN;
    struct pending_work pending = work_pending(call->context, NULL);
    enum method method = engine_choose(call->context, &pending, &write, call->stream);
    if (method == METHOD_DRIVER)
        return REASON_NO_GAIN;
    struct submission submission = call->submission;
    submission.work.ours = true;
    struct route_ticket ticket = submit_before(call, &submission);
    if (engine_submit(call->context, method, &write, call->stream->handle) != CUDA_SUCCESS)
        return REASON_FAILED;
    submit_after(call, &submission, ticket);
    return rewrite_done(call, CUDA_SUCCESS);
}

enum repeats memset_repeats(const struct call *call)
{
    const struct memset *memset = &call->memset;
    enum reason reason = call->facts.reason;
    if (memset->region.kind != MEMORY_DEVICE || memset->region.context != call->context ||
        !stream_is_known(call->stream) || option(OPTION_ENGINE) == ENGINE_KERNEL ||
        reason == REASON_INVALID || reason == REASON_FAILED ||
        (call_route(call) && route_is_active(call_route(call))))
        return REPEATS_NEVER;
    bool may_change = (reason == REASON_NO_GAIN || reason == REASON_SAFE_BARRIER) &&
                      engine_depends_on_backlog(memset->width, memset->height, call->stream);
    if (!may_change)
        return REPEATS_ALWAYS;
    return engine_pause ? REPEATS_IN_PAUSE : REPEATS_NEVER;
}
