#include "rewrite/allocate.h"

#include "base/driver.h"
#include "order/order.h"
#include "rewrite/rewrite.h"

static void serve(struct call *call, uint64_t bytes)
{
    const struct allocate_call *allocation = &call->allocation;
    call->facts.bytes = bytes;
    if (allocation->pitch)
        *allocation->pitch = bytes / allocation->rows;
    call_serve(call, CUDA_SUCCESS);
}

enum reason allocate_kept(struct call *call, const struct block *block, uint64_t bytes)
{
    *call->allocation.address = call->facts.dst = block->address;
    serve(call, bytes);
    return REASON_REWRITTEN;
}

CUresult allocate_longer(struct call *call, uint64_t extra)
{
    call->arguments->word[1] += extra;
    CUresult result = order_forward(call);
    call->arguments->word[1] -= extra;
    return result;
}

enum reason allocate_rounded(struct call *call, uint64_t bytes, uint64_t slack)
{
    struct allocate_call *allocation = &call->allocation;
    if (slack && (allocation->pitch ? driver.allocate(allocation->address, bytes + slack)
                                    : allocate_longer(call, slack)) == CUDA_SUCCESS) {
        allocation->slack = slack;
        serve(call, bytes);
    }
    return REASON_NONE;
}
