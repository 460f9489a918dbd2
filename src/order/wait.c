#include "order/wait.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "order/debt.h"
#include "track/process.h"

enum {
    SPIN_NS = 2000000,
    NAP_NS = 20000
};

struct wait wait_before(struct call *call)
{
    struct wait wait = {.position = work_position(), .debt = debt_serial()};
    if (call->stream && !stream_is_known(call->stream))
        route_unplaced_before(true);
    else if (call->context && (!call->stream || stream_is_blocking(call->stream)))
        wait.ticket = route_wait_before(call->context->route);
    process_invalidate(); /* last, or repeats in between would count as covered */
    return wait;
}

void wait_after(struct call *call, const struct wait *wait)
{
    if (!call->context)
        return;
    route_wait_after(call->context->route, call->stream, wait->ticket);
    work_waited(call->context, call->stream, wait->position);
    if (!call->stream || call->stream->kind == STREAM_LEGACY)
        debt_covered(call->context, wait->debt);
}

CUresult wait_unseen(CUevent event)
{
    if (!process_has(PROCESS_POOLS) || !rule(WAIT_TRIMS_NO_POOL))
        return event ? driver.event_synchronize(event)
                     : driver.stream_synchronize(CU_STREAM_LEGACY);
    for (uint64_t start = clock_ns();;) {
        CUresult result = event ? driver.event_query(event) : driver.stream_query(CU_STREAM_LEGACY);
        if (result != CUDA_ERROR_NOT_READY)
            return result;
        if (clock_ns() - start > SPIN_NS)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

CUresult relaxed_legacy_wait(void)
{
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = wait_unseen(NULL);
    capture_restore(mode);
    return result;
}

CUresult relaxed_query(CUstream stream)
{
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = driver.stream_query(stream);
    capture_restore(mode);
    return result;
}
