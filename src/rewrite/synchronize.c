/* A synchronise with nothing to wait for returns at once; on request, others become debts. */
#include "base/driver.h"
#include "base/rules.h"
#include "rewrite/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "track/process.h"

static bool covers_marker(const struct call *call)
{
    return !call->stream || call->stream->kind == STREAM_LEGACY;
}

/* The debt's marker stands in the legacy stream, so it must be what the call would wait for. */
static enum reason skip(struct call *call, const struct outlook *outlook, CUresult *result)
{
    const struct stream *stream = call->stream;
    if (stream ? !stream_is_blocking(stream)
               : outlook->non_blocking_busy && rule(FREE_NON_BLOCKING))
        return REASON_NON_BLOCKING;
    if (!covers_marker(call) && outlook->others_busy && rule(SYNC_OTHER_STREAMS))
        return REASON_OTHER_STREAMS;
    launch_expect_writes();
    enum reason reason = debt_claim(call, outlook);
    if (reason)
        return reason;
    *result = debt_commit(call);
    debt_release();
    return REASON_REWRITTEN;
}

/* The driver gives a pool's spare memory back, and ends stream-ordered frees, only in a
 * synchronise.
 */
static enum reason permits(struct call *call, enum option_id enabled_by)
{
    enum reason reason = state_permits(call, enabled_by);
    return !reason && process.pools && rule(SYNC_TRIMS_POOLS) ? REASON_POOLS : reason;
}

static enum reason attempt(struct call *call, CUresult *result)
{
    if (!call->context || (call->stream && call->stream->kind == STREAM_UNKNOWN))
        return REASON_NONE;
    struct outlook outlook = work_outlook(call->context, call->stream);
    call->facts.needless = outlook.idle;
    if (outlook.idle) {
        enum reason reason = permits(call, OPTION_IDLE_WAITS);
        return reason ? reason : REASON_REWRITTEN;
    }
    if (!option(OPTION_SKIP_SYNCS))
        return REASON_EXPLICIT;
    enum reason reason = permits(call, OPTION_SKIP_SYNCS);
    return reason ? reason : skip(call, &outlook, result);
}

CUresult rewrite_synchronize(struct call *call)
{
    CUresult result = CUDA_SUCCESS;
    call->facts.reason = attempt(call, &result);
    if (call->facts.reason == REASON_REWRITTEN)
        return result;
    call_announce(call);
    if (covers_marker(call) && call->context)
        debt_pay_elsewhere(call);
    else if (rule(QUERIES_PAY))
        debt_pay(call);
    struct wait wait = wait_before(call);
    struct route_cover cover = route_cover_begin(call_route(call), call->stream, wait.ticket);
    result = cover.instead ? driver.event_synchronize(cover.instead) : call_forward(call);
    if (result == CUDA_SUCCESS && !cover.instead)
        wait_after(call, &wait);
    return route_cover_end(&cover, result, false);
}
