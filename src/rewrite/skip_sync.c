/* On request, a synchronise that does have work to wait for becomes a debt. */
#include "base/rules.h"
#include "order/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"

enum reason skip_sync_screen(const struct call *call)
{
    if (call->facts.needless)
        return REASON_UNRELATED;
    return option(OPTION_SKIP_SYNCS) ? REASON_NONE : REASON_EXPLICIT;
}

/* The debt's marker stands in the legacy stream, so it must be what the call would wait for. */
enum reason skip_sync_attempt(struct call *call)
{
    const struct stream *stream = call->stream;
    struct pending_work pending = work_pending(call->context, stream);
    if (stream ? !stream_is_blocking(stream) : pending.non_blocking_busy && rule(FREE_NON_BLOCKING))
        return REASON_NON_BLOCKING;
    if (stream && stream->kind != STREAM_LEGACY && pending.others_busy && rule(SYNC_OTHER_STREAMS))
        return REASON_OTHER_STREAMS;
    write_expect_more(call);
    enum reason reason = debt_claim(call, &pending);
    if (reason)
        return reason;
    reason = rewrite_done(call, debt_commit(call));
    debt_release();
    return reason;
}
