#include "rewrite/write.h"

#include "base/rules.h"
#include "rewrite/debt.h"
#include "rewrite/route.h"
#include "rewrite/state.h"
#include "track/in_flight.h"

enum reason write_check(const struct call *call, const struct place *place, uint64_t extent)
{
    if (call->stream->kind == STREAM_PER_THREAD && rule(PER_THREAD_COPIES))
        return REASON_PER_THREAD;
    if (rule(PLAIN_TARGET) && (!place_is_plain(place) || place->context != call->context))
        return REASON_NOT_PLAIN;
    return place_holds(place, call->facts.dst, extent) ? REASON_NONE : REASON_INVALID;
}

enum reason write_routed(struct call *call, const struct outlook *outlook,
                         const struct write *write, const struct uses *uses, bool skips_wait)
{
    struct context *context = call->context;
    struct route *route = context->rewrites->route;
    if (!route && option(OPTION_MODE) >= MODE_OVERLAP)
        return REASON_SWITCHED_OFF;
    if (!route)
        return context->blocking_streams > 1 ? REASON_SAFE_BARRIER : REASON_NO_GAIN;
    if (write->place->kind == MEMORY_SYMBOL && rule(ROUTE_SYMBOL))
        return REASON_SYMBOL;
    if (!route_is_active(route))
        return REASON_NO_GAIN;
    /* A kernel there may be polling what is written behind the barrier. */
    if (outlook->non_blocking_may_poll && option(OPTION_MODE) == MODE_OVERLAP && rule(ROUTE_POLLED))
        return REASON_NON_BLOCKING;
    /* No marker need cover that work yet, though this thread may have seen it start. */
    if (outlook->visible_in_flight)
        return REASON_THREADS;
    debt_mark(call);
    in_flight_begin(context, IN_FLIGHT_WORK);

    struct stream *stream = NULL;
    struct route_ticket ticket;
    enum reason reason = route_write_before(route, uses, &stream, &ticket);
    if (reason)
        return reason;
    enum carrier carrier = engine_choose(context, outlook, write, stream);
    /* A write that failed halfway is made again by the caller, behind a real barrier. */
    bool submitted = engine_submit(context, carrier, write, stream->handle) == CUDA_SUCCESS;
    work_submitted(stream, (struct work){.ours = carrier != CARRIER_DRIVER});
    route_write_after(route, stream, uses, ticket, skips_wait && submitted);
    call->facts.routed = submitted;
    return submitted ? REASON_REWRITTEN : REASON_FAILED;
}

/* The new debt covers the old, so unlike other work this needs no marker in front of it. */
enum reason write_on_debt(struct call *call, const struct outlook *outlook,
                          const struct write *write)
{
    struct context *context = call->context;
    struct route *route = context->rewrites->route;
    struct stream *legacy = &context->legacy;
    enum carrier carrier = engine_choose(context, outlook, write, legacy);
    in_flight_begin(context, IN_FLIGHT_WORK);
    struct route_ticket ticket = route_before(route, legacy, NULL, false);
    if (engine_submit(context, carrier, write, legacy->handle) != CUDA_SUCCESS)
        return REASON_FAILED;
    route_after(route, legacy, NULL, ticket, true);
    work_submitted(legacy, (struct work){.ours = carrier != CARRIER_DRIVER});
    return REASON_REWRITTEN;
}
