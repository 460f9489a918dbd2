#include "rewrite/write.h"

#include "base/options.h"
#include "base/rules.h"
#include "order/debt.h"
#include "track/in_flight.h"

enum reason write_check(const struct call *call, const struct region *region, uint64_t extent)
{
    if (call->stream->kind == STREAM_PER_THREAD && rule(PER_THREAD_COPIES))
        return REASON_PER_THREAD;
    if (rule(PLAIN_TARGET) && (!region_is_plain(region) || region->context != call->context))
        return REASON_NOT_PLAIN;
    if ((region->shared || call->context->syncs_memops) && rule(SHARED_TARGET))
        return REASON_SHARED;
    return region_holds(region, call->facts.dst, extent) ? REASON_NONE : REASON_INVALID;
}

enum reason write_from_memset(const struct call *call, struct write *write)
{
    const struct memset *memset = &call->memset;
    *write = (struct write){
        .shape = {.dst = call->facts.dst,
                  .width = memset->width,
                  .height = memset->height,
                  .depth = 1,
                  .pitch = memset->pitch,
                  .value = &memset->value, /* both targets are little-endian */
                  .value_size = memset->size},
        .region = &memset->region,
    };
    return write_check(call, &memset->region, memset->extent);
}

void write_expect_more(const struct call *call)
{
    const struct route *route = call_route(call);
    uses_expect_write(allocations_visible() || (route && route_is_active(route)));
}

enum reason write_routed(struct call *call, const struct pending_work *pending,
                         const struct write *write, const struct uses *uses, bool skips_wait)
{
    struct context *context = call->context;
    struct route *route = context->route;
    if (!route && option(OPTION_MODE) >= MODE_OVERLAP)
        return REASON_SWITCHED_OFF;
    if (!route)
        return context->blocking_streams > 1 ? REASON_SAFE_BARRIER : REASON_NO_GAIN;
    if (write->region->kind == MEMORY_SYMBOL && rule(ROUTE_SYMBOL))
        return REASON_SYMBOL;
    if (!route_is_active(route))
        return REASON_NO_GAIN;
    /* A kernel there may be polling what is written behind the barrier. */
    if (pending->non_blocking_may_poll && option(OPTION_MODE) == MODE_OVERLAP && rule(ROUTE_POLLED))
        return REASON_NON_BLOCKING;
    /* No marker need cover that work yet, though this thread may have seen it start. */
    if (pending->visible_in_flight)
        return REASON_THREADS;
    debt_mark(call);
    in_flight_begin(context, &context->legacy, IN_FLIGHT_WORK);

    struct stream *stream = NULL;
    struct route_ticket ticket;
    enum reason reason = route_write_before(route, uses, &stream, &ticket);
    if (reason)
        return reason;
    enum method method = engine_choose(context, pending, write, stream);
    /* A write that failed halfway is made again by the caller, behind a real barrier. */
    bool submitted = engine_submit(context, method, write, stream->handle) == CUDA_SUCCESS;
    work_submitted(stream, (struct work){.ours = method != METHOD_DRIVER});
    route_write_after(route, stream, uses, ticket, skips_wait && submitted);
    if (submitted)
        uses_note_gain();
    call->facts.routed = submitted;
    return submitted ? REASON_REWRITTEN : REASON_FAILED;
}

/* The new debt covers the old, so unlike other work this needs no marker in front of it. */
struct route_ticket write_on_debt_before(struct context *context)
{
    in_flight_begin(context, &context->legacy, IN_FLIGHT_WORK);
    return route_before(context->route, &context->legacy, NULL, false);
}

enum reason write_on_debt(struct call *call, const struct pending_work *pending,
                          const struct write *write)
{
    struct context *context = call->context;
    struct stream *legacy = &context->legacy;
    enum method method = engine_choose(context, pending, write, legacy);
    struct route_ticket ticket = write_on_debt_before(context);
    if (engine_submit(context, method, write, legacy->handle) != CUDA_SUCCESS)
        return REASON_FAILED;
    route_after(context->route, legacy, NULL, ticket, true);
    work_submitted(legacy, (struct work){.ours = method != METHOD_DRIVER});
    return REASON_REWRITTEN;
}
