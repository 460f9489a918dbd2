/* An address counts for the allocation that ends at it too, so kernels on buffers that the driver
 * packed end to end would all stay in order. One byte more keeps them apart. */
#include "order/route.h"
#include "rewrite/allocate.h"
#include "rewrite/rewrite.h"
#include "track/process.h"

enum {
    PADDING_MAX = 256 << 20,
    CHURN = 16
};

/* Device frees that went to the driver. */
static atomic_uint real_frees;

/* It is not taken from a program that may have planned on every byte. Nor is it worth the extra
 * page that the driver might map each time for a program that keeps asking, and has no barrier to
 * drop. */
enum reason padding_screen(const struct call *call)
{
    const struct route *route = call_route(call);
    uint64_t bytes = call->facts.bytes;
    bool helps = route && !process_keeps_order() && call->operation == OPERATION_ALLOCATE &&
                 !call->allocation.pitch && bytes && bytes % DEVICE_ALIGNMENT == 0 &&
                 !process_has(PROCESS_FREE_MEMORY_ASKED) &&
                 (real_frees < CHURN || route_ever_dropped(route)) &&
                 allocations_padding() + padding_cost(bytes) <= PADDING_MAX;
    return helps ? REASON_NONE : REASON_UNRELATED;
}

enum reason padding_attempt(struct call *call)
{
    process_note(PROCESS_PADDED);
    if (process_keeps_order())
        return REASON_NONE;
    CUresult result = allocate_longer(call, 1);
    call->allocation.padded = result == CUDA_SUCCESS;
    if (result != CUDA_ERROR_OUT_OF_MEMORY)
        call_serve(call, result);
    return REASON_NONE;
}

void padding_forwarded(struct call *call)
{
    if (call->operation == OPERATION_FREE && call->submission.waits)
        real_frees += real_frees < CHURN;
}
