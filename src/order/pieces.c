#include "order/pieces.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "order/wait.h"
#include "track/in_flight.h"

enum {
    PATIENCE_LEAST_NS = 250000,
    PATIENCE_BYTES_PER_NS = 32
};

#define NO_DEADLINE UINT64_MAX

static CUresult poll_until(CUevent event, uint64_t deadline)
{
    CUresult result = driver.event_query(event);
    for (unsigned round = 0; result == CUDA_ERROR_NOT_READY && clock_ns() < deadline; round++) {
        spin_back_off(round);
        result = driver.event_query(event);
    }
    return result;
}

/* An event, since a wait on the stream would miss legacy work from after the stream's latest. */
static enum reason await_turn(const struct call *call, uint64_t deadline)
{
    CUevent event = NULL;
    if (!rule(STAGED_WAITS))
        return REASON_NONE;
    if (driver.event_create(&event, event_flags(call->context->sleeps)) != CUDA_SUCCESS)
        return REASON_FAILED;
    CUresult result = driver.event_record(event, call->stream->handle);
    if (result == CUDA_SUCCESS)
        result = deadline == NO_DEADLINE ? wait_unseen(event) : poll_until(event, deadline);
    driver.event_destroy(event);
    if (result == CUDA_ERROR_NOT_READY)
        return REASON_WOULD_WAIT;
    return result == CUDA_SUCCESS ? REASON_NONE : REASON_FAILED;
}

enum reason pieces_await_turn(const struct call *call)
{
    return await_turn(call, NO_DEADLINE);
}

uint64_t pieces_deadline(const struct call *call)
{
    return clock_ns() + PATIENCE_LEAST_NS + call->facts.bytes / PATIENCE_BYTES_PER_NS;
}

static enum reason clear_stream(const struct call *call, const struct exclusion *exclusion)
{
    uint64_t deadline = pieces_deadline(call);
    if (!exclusion_drain(exclusion, deadline))
        return REASON_THREADS;
    CUstreamCaptureMode mode = capture_relax();
    enum reason reason = await_turn(call, deadline);
    capture_restore(mode);
    return reason;
}

enum reason pieces_begin(const struct call *call, struct exclusion *exclusion, bool has_waited)
{
    enum reason reason = REASON_NONE;
    exclusion_begin(exclusion, call->stream);
    if (process.captures) /* one that begins from now on waits for the exclusion */
        reason = REASON_CAPTURE;
    else if (!has_waited || !in_flight_has_one_thread())
        reason = clear_stream(call, exclusion);
    if (reason)
        exclusion_end(exclusion);
    return reason;
}
