#include "order/flush.h"

#include "base/rules.h"
#include "order/debt.h"
#include "order/hold.h"
#include "order/route.h"
#include "track/process.h"

static void (*releases[REWRITE_ROWS_MAX])(struct call *, unsigned);
static size_t count;

void flush_register(void (*release)(struct call *call, unsigned what))
{
    releases[count++] = release;
}

void flush(struct call *call, unsigned what)
{
    bool bars = option(OPTION_BATCHING);
    if (bars)
        hold_bar(KIND_OTHER);
    if (what & FLUSH_ORDER) {
        debt_pay(call);
        route_unplaced_before(true);
    }
    for (size_t i = 0; (what & FLUSH_HELD) && process_has(PROCESS_HOLDS) && i < count; i++)
        releases[i](call, what);
    if (bars)
        hold_lift();
}

void flush_for_address(struct call *call, uint64_t address)
{
    struct region region;
    if (process_has(PROCESS_HOLDS) && allocations_find(address, &region) && region.kept &&
        rule(KEPT_REFUSED))
        flush(call, FLUSH_HELD | (region.kind == MEMORY_PINNED ? FLUSH_PINNED : 0U));
}

/* A launch that cannot make the device heap, and a load or mapping that cannot get memory, have
 * errors of their own. A failure in a capture ends it, and would not be the same a second time. */
bool flush_may_cure(CUresult result, const struct stream *stream)
{
    bool lacks_memory =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
        result == CUDA_ERROR_SHARED_OBJECT_INIT_FAILED || result == CUDA_ERROR_MAP_FAILED;
    return lacks_memory && process_has(PROCESS_HOLDS) && rule(KEPT_RELEASED) &&
           !(stream && stream_in_capture(stream));
}
