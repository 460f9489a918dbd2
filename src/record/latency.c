#include "record/latency.h"

#include "base/hot.h"
#include "record/store.h"

enum {
    LINK_PART = 5 /* of the link's rate, which pageable copies got on an H100 */
};

void latency_estimate(uint64_t *typical, uint64_t sample)
{
    uint64_t step = *typical / 16 + 1;
    if (!*typical || sample < *typical / 2)
        *typical = sample;
    else
        *typical =
            sample < *typical ? most(sample, *typical - step) : least(sample, *typical + step);
}

/* Until a call has been seen with nothing to wait for. A free undoes what its allocation did, and
 * takes about as long. */
static uint64_t guess_unloaded(const struct timed_call *call)
{
    const struct facts *facts = call->facts;
    if (!is_large_transfer(facts))
        return most(store_header->submission, call->owner ? call->owner->unloaded : 0);
    bool is_pageable = facts->dst_memory == MEMORY_PAGEABLE || facts->src_memory == MEMORY_PAGEABLE;
    return share(1000000000, (uint64_t)MIB * (is_pageable ? LINK_PART : 1), store_header->link);
}

HOT uint64_t latency_of(const struct timed_call *call, bool was_empty)
{
    uint64_t duration = call_duration(call);
    uint64_t *unloaded = &call->origin->unloaded;
    bool is_large = is_large_transfer(call->facts);
    if (was_empty || call->probed) {
        uint64_t own = call->probed ? excess(call->end, call->probed) : duration;
        latency_estimate(unloaded, is_large ? share(own, MIB, call->facts->bytes) : own);
        return own;
    }
    uint64_t usual = *unloaded ? *unloaded : guess_unloaded(call);
    return least(duration, is_large ? share(usual, call->facts->bytes, MIB) : usual);
}
