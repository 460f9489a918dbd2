/* An allocation takes back a block that was kept from the same request. */
#include "rewrite/blocks.h"
#include "rewrite/rewrite.h"

enum reason reuse_screen(const struct call *call)
{
    const struct allocate_call *allocation = &call->allocation;
    return allocation->address && allocation->request.width ? REASON_NONE : REASON_UNRELATED;
}

enum reason reuse_attempt(struct call *call)
{
    const struct allocate_call *allocation = &call->allocation;
    struct block block = blocks_take(call->context->rewrites[REWRITE_cache], allocation->request);
    if (!block.address)
        return REASON_NONE;
    *allocation->address = call->facts.dst = block.address;
    call->facts.bytes = block.bytes;
    if (allocation->pitch)
        *allocation->pitch = block.bytes / allocation->request.rows;
    return rewrite_done(call, CUDA_SUCCESS);
}
