/* Gives the answers and errors that the driver would have, had no block been kept, rounded or
 * padded. */
#include "rewrite/conceal.h"

#include "base/hot.h"
#include "base/rules.h"
#include "order/order.h"
#include "rewrite/rewrite.h"
#include "track/process.h"

/* Never mapped, so the driver answers for it as it would for a freed block. */
enum {
    NOWHERE = 0x1000
};

/* One that is longer than it seems may have been freed unseen, and its address given out again. */
static bool hides_bytes(const struct region *region)
{
    if (!region->padded && !(region->slack && rule(SLACK_CONCEALED)))
        return false;
    if (!process_has(PROCESS_CALLS_UNSEEN))
        return true;
    struct region now = allocations_ask_driver(region->begin);
    return now.begin == region->begin && now.end == region_true_end(region);
}

bool conceal_refuses(const struct region *region, uint64_t address, uint64_t bytes)
{
    return region->kept || (!region_holds(region, address, bytes) && hides_bytes(region));
}

static bool is_free(const struct call *call)
{
    return call->operation == OPERATION_FREE || call->operation == OPERATION_FREE_PINNED;
}

static bool is_refused(const struct call *call)
{
    const struct copy *copy = &call->copy;
    const struct memset *memset = &call->memset;
    if (is_free(call))
        return call->release.region.kept && rule(KEPT_CONCEALED);
    if (call->operation == OPERATION_MEMSET)
        return conceal_refuses(&memset->region, call->facts.dst,
                               memset->extent == UINT64_MAX ? 1 : memset->extent);
    return conceal_refuses(&copy->dst.region, copy->dst.address, copy->dst.extent) ||
           conceal_refuses(&copy->src.region, copy->src.address, copy->src.extent);
}

HOT enum reason conceal_screen(const struct call *call)
{
    bool may_show = call->operation == OPERATION_POINTER_QUERY
                        ? process_has(PROCESS_HOLDS | PROCESS_PADDED)
                        : is_refused(call);
    return may_show ? REASON_NONE : REASON_UNRELATED;
}

static void correct(CUpointer_attribute attribute, uint64_t *answer, const struct region *region,
                    uint64_t address)
{
    if (answer && attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE &&
        *answer == region_true_end(region) - region->begin && hides_bytes(region))
        *answer = region->end - region->begin;
    if (answer && attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && region->kept &&
        *answer == NOWHERE)
        *answer = address;
}

static CUresult ask(struct call *call)
{
    const struct pointer_query *query = &call->query;
    uint64_t *argument = &call->arguments->word[query->address_at];
    uint64_t address = *argument;
    struct region region = {0};
    if (allocations_find(address, &region) && rule(KEPT_CONCEALED) &&
        (region.kept || (address >= region.end && hides_bytes(&region))))
        *argument = NOWHERE;
    CUresult result = order_forward(call);
    *argument = address;
    for (unsigned i = 0; result == CUDA_SUCCESS && i < query->count; i++)
        correct(query->attributes[i], query->answers[i], &region, address);
    return result;
}

enum reason conceal_attempt(struct call *call)
{
    bool asks = call->operation == OPERATION_POINTER_QUERY;
    call_serve(call, asks ? ask(call) : CUDA_ERROR_INVALID_VALUE);
    return is_free(call) ? REASON_INVALID : REASON_NONE;
}
