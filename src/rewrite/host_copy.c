/* A copy between two pageable buffers needs no GPU, but waits for the legacy stream. In a quiet
 * process no unfinished work reaches either buffer, so that wait becomes a debt. */
#include "base/rules.h"
#include "order/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"
#include "track/addresses.h"

#include <string.h>

enum reason host_copy_screen(const struct call *call)
{
    const struct facts *facts = &call->facts;
    return call_is_blocking_line(call, KIND_COPY) && facts->dst_memory == MEMORY_PAGEABLE &&
                   facts->src_memory == MEMORY_PAGEABLE && call->copy.is_unified
               ? REASON_NONE
               : REASON_UNRELATED;
}

static bool is_ordinary(const struct copy_end *end)
{
    return copy_end_is_pageable(end) && !address_is_stale(end->address);
}

enum reason host_copy_attempt(struct call *call)
{
    const struct facts *facts = &call->facts;
    if (call->stream->kind != STREAM_LEGACY)
        return REASON_PER_THREAD;
    bool overlaps =
        facts->dst - facts->src < facts->bytes || facts->src - facts->dst < facts->bytes;
    if (overlaps || !is_ordinary(&call->copy.dst) || !is_ordinary(&call->copy.src))
        return REASON_INVALID;
    write_expect_more(call);
    struct pending_work pending = work_pending(call->context, NULL);
    enum reason reason = debt_claim(call, &pending);
    if (reason)
        return reason;
    memcpy((void *)facts->dst, (const void *)facts->src, facts->bytes);
    reason = rewrite_done(call, rule(HOST_COPY_OWES) ? debt_commit(call) : CUDA_SUCCESS);
    debt_release();
    return reason;
}
