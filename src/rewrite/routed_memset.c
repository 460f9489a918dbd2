/* A memset on device memory holds no host, but in the legacy stream it is a barrier. This sends it
 * to another stream. */
#include "rewrite/rewrite.h"
#include "rewrite/write.h"

enum reason routed_memset_screen(const struct call *call)
{
    return call->stream && call->stream->kind == STREAM_LEGACY ? REASON_NONE : REASON_UNRELATED;
}

enum reason routed_memset_attempt(struct call *call)
{
    struct write write;
    enum reason reason = write_from_memset(call, &write);
    if (reason)
        return reason;
    /* It has no wait to skip, so it can gain only by letting other streams through. */
    if (call->context->blocking_streams)
        write_expect_more(call);
    call->uses.user = USER_WRITE;
    struct pending_work pending = work_pending(call->context, NULL);
    reason = write_routed(call, &pending, &write, &call->uses, false);
    return reason == REASON_REWRITTEN ? rewrite_done(call, CUDA_SUCCESS) : reason;
}
