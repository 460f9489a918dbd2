#include "order/wait.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/hot.h"
#include "base/rules.h"
#include "order/debt.h"
#include "track/process.h"

enum {
    SPIN_NS = 2000000,
    NAP_NS = 20000
};

HOT struct wait wait_before(struct call *call)
{
    struct wait wait = {.position = work_position(), .debt = debt_serial()};
    if (call->stream && !stream_is_known(call->stream))
        route_unplaced_before(true);
    else if (call->context && (!call->stream || stream_is_blocking(call->stream)))
        wait.ticket = route_wait_before(call->context->route);
    process_invalidate(); /* last, or repeats in between would count as covered */
    return wait;
}

HOT void wait_after(struct call *call, const struct wait *wait)
{
    if (!call->context)
        return;
    route_wait_after(call->context->route, call->stream, wait->ticket);
    work_waited(call->context, call->stream, wait->position);
    if (!call->stream || call->stream->kind == STREAM_LEGACY)
        debt_covered(call->context, wait->debt);
}

static CUresult poll_to_end(CUevent event)
{
    for (uint64_t start = clock_ns();;) {
        CUresult result = event ? driver.event_query(event) : driver.stream_query(CU_STREAM_LEGACY);
        if (result != CUDA_ERROR_NOT_READY)
            return result;
        if (clock_ns() - start > SPIN_NS)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

/* By an event, since a stream that another thread keeps feeding is never found idle. */
static CUresult poll_legacy_so_far(void)
{
    CUevent event = NULL;
    if (driver.event_create(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return poll_to_end(NULL);
    bool is_recorded = driver.event_record(event, CU_STREAM_LEGACY) == CUDA_SUCCESS;
    CUresult result = poll_to_end(is_recorded ? event : NULL);
    driver.event_destroy(event);
    return result;
}

CUresult wait_unseen(CUevent event)
{
    if (process_has(PROCESS_POOLS) && rule(WAIT_TRIMS_NO_POOL))
        return event ? poll_to_end(event) : poll_legacy_so_far();
    return event ? driver.event_synchronize(event) : driver.stream_synchronize(CU_STREAM_LEGACY);
}

/* Threads in a call on a whole context, which unlike a free would end any capture there. */
static atomic_uint context_calls;

static bool begin_context_call(void)
{
    context_calls++;
    if (!process.captures)
        return true;
    context_calls--;
    return false;
}

/* The driver looks for captures as such a call begins, so a long one need not be waited out. Naps
 * are counted instead of time, which goes on while a whole process is throttled. */
void wait_before_capture(void)
{
    enum {
        NAPS = 1000,
        LONG_NAP_NS = 100000
    };
    for (int i = 0; i < NAPS && context_calls && rule(FREE_SPARES_CAPTURE); i++)
        nanosleep(&(struct timespec){.tv_nsec = LONG_NAP_NS}, NULL);
}

/* Unlike a synchronise it trims no pool, and keeps no capture waiting. */
static enum reason wait_by_event(const struct context *context)
{
    CUevent event = NULL;
    if (driver.event_create(&event, event_flags(context->sleeps)) != CUDA_SUCCESS)
        return REASON_FAILED;
    enum reason reason = REASON_CAPTURE;
    if (begin_context_call()) {
        reason = driver.context_record(context->handle, event) ? REASON_FAILED : REASON_NONE;
        context_calls--;
    }
    if (!reason && wait_unseen(event) != CUDA_SUCCESS)
        reason = REASON_FAILED;
    driver.event_destroy(event);
    return reason;
}

static enum reason wait_for_context(const struct context *context)
{
    bool has_pools = process_has(PROCESS_POOLS) && rule(WAIT_TRIMS_NO_POOL);
    if (has_pools || process_has(PROCESS_CAPTURED)) {
        if (!driver.context_record)
            return has_pools ? REASON_POOLS : REASON_CAPTURE;
        CUstreamCaptureMode mode = capture_relax();
        enum reason reason = wait_by_event(context);
        capture_restore(mode);
        return reason;
    }
    if (!begin_context_call())
        return REASON_CAPTURE;
    CUresult result = driver.context_synchronize();
    context_calls--;
    return result == CUDA_SUCCESS ? REASON_NONE : REASON_FAILED;
}

/* Nothing says which other contexts the driver's free waits for, so none may have work. */
static bool others_are_idle(const struct context *own, bool on_any_device)
{
    bool are_idle = true;
    for (struct context *context = NULL; (context = context_visit_next(context));)
        if (context != own && (on_any_device || context->device == own->device))
            are_idle &= work_pending(context, NULL).idle;
    return are_idle;
}

enum reason wait_as_free(struct call *call)
{
    if (!rule(FREE_WAITS))
        return REASON_NONE;
    if (context_count() > 1 &&
        !others_are_idle(call->context, call->facts.dst_memory == MEMORY_PINNED))
        return REASON_THREADS;
    debt_pay_elsewhere(call);
    struct wait wait = wait_before(call);
    enum reason reason = wait_for_context(call->context);
    if (!reason)
        wait_after(call, &wait);
    return reason;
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
