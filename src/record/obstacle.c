#include "record/obstacle.h"

#include "base/hot.h"
#include "base/options.h"
#include "track/process.h"

/* In the order in which the rewrites meet them. */
static const struct {
    unsigned flag;
    enum reason reason;
    bool is_certain; /* otherwise it matters only behind a kernel, which work_pending knows */
} flags[] = {
    {PROCESS_SHARED, REASON_SHARED, true},
    {PROCESS_BYPASSED, REASON_BYPASS, true},
    {PROCESS_PRINTF_SIZED, REASON_PRINTF, true},
    {PROCESS_HOST_POINTERS, REASON_HOST_POINTER, false},
    {PROCESS_ALWAYS_REACHED, REASON_VISIBLE, false},
    {PROCESS_POOLS, REASON_POOLS, false},
};

HOT bool obstacle_matters(const struct call *call)
{
    const struct facts *facts = &call->facts;
    if (call->operation == OPERATION_FREE || call->operation == OPERATION_SYNCHRONIZE)
        return call->context;
    return (call_is_blocking_line(call, KIND_UPLOAD) && facts->bytes <= option(OPTION_COPY_MAX)) ||
           (call_is_blocking_line(call, KIND_COPY) && facts->dst_memory == MEMORY_PAGEABLE);
}

enum reason obstacle_of(const struct call *call)
{
    const struct facts *facts = &call->facts;
    bool is_sync = facts->kind == KIND_SYNC;
    if (facts->capturing)
        return REASON_CAPTURE;
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (flags[i].is_certain && process_has(flags[i].flag))
            return flags[i].reason;
    if (is_sync && process_has(PROCESS_POOLS))
        return REASON_POOLS;
    if (!is_sync && facts->kind != KIND_COPY && !memory_is_plain(facts->dst_memory))
        return REASON_NOT_PLAIN;
    if (facts->stream_kind == STREAM_PER_THREAD && !is_sync)
        return REASON_PER_THREAD;
    struct pending_work pending = work_pending(call->context, NULL);
    if (pending.hazard)
        return pending.hazard;
    return pending.non_blocking_busy && (is_sync || facts->kind == KIND_FREE) ? REASON_NON_BLOCKING
                                                                              : REASON_NONE;
}

enum reason obstacle_raised(const struct call *call, unsigned flags_before)
{
    unsigned raised = process.flags & ~flags_before;
    for (size_t i = 0; raised && i < sizeof flags / sizeof *flags; i++)
        if (raised & flags[i].flag)
            return flags[i].reason;
    enum effect effect = call->facts.effect;
    if (effect == EFFECT_CAPTURES)
        return REASON_CAPTURE;
    return effect == EFFECT_OPAQUE || effect == EFFECT_GATES ? REASON_UNLISTED
                                                             : call->submission.work.hazard;
}
