/* A pageable download of modest size takes the driver longer than a pinned one and a memcpy. So the
 * program's own blocking call is made, with a pinned buffer as its destination. An upload would
 * lose: a pinned one waits for its end, and a pageable one does not. */
#include "base/driver.h"
#include "base/rules.h"
#include "fill/fill.h"
#include "order/order.h"
#include "rewrite/pinning.h"
#include "rewrite/rewrite.h"
#include "track/addresses.h"
#include "track/process.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Pinning is taken to cost what one copy saves, for each so many bytes. */
    WARM_UP_BYTES = 1 << 10
};

struct bounce {
    atomic_flag in_use; /* nobody waits for it, since its user may be waiting for the GPU */
    uint64_t candidates;
    uint64_t checked; /* the latest destination that was found not to be stale */
    void *buffer;
    bool unusable;
};

void *bounce_start(const struct context *context)
{
    (void)context;
    return calloc(1, sizeof(struct bounce));
}

void bounce_end(void *state)
{
    struct bounce *bounce = state;
    pinning_forget(bounce->buffer, option(OPTION_BOUNCE_MAX));
    free(bounce);
}

enum reason bounce_screen(const struct call *call)
{
    const struct facts *facts = &call->facts;
    return call_is_blocking_line(call, KIND_DOWNLOAD) && !facts->async &&
                   facts->dst_memory == MEMORY_PAGEABLE &&
                   facts->bytes <= option(OPTION_BOUNCE_MAX) &&
                   (facts->bytes > FILL_MAILBOX_MAX || option(OPTION_READBACKS))
               ? REASON_NONE
               : REASON_UNRELATED;
}

static enum reason check(const struct call *call)
{
    const struct copy_end *src = &call->copy.src;
    if (!region_is_plain(&src->region) || src->region.context != call->context)
        return REASON_NOT_PLAIN;
    if (!region_holds(&src->region, src->address, src->extent) ||
        !copy_end_is_pageable(&call->copy.dst))
        return REASON_INVALID;
    if (call->context->sleeps)
        return REASON_SLEEPING;
    return call->context->walks_host_pages ? REASON_NO_GAIN : REASON_NONE;
}

static enum reason prepare(struct bounce *bounce)
{
    if (!bounce->buffer && !bounce->unusable) {
        if (++bounce->candidates * WARM_UP_BYTES <= option(OPTION_BOUNCE_MAX))
            return REASON_WARMING_UP;
        CUstreamCaptureMode mode = capture_relax();
        bounce->buffer = pinning_map(option(OPTION_BOUNCE_MAX), 0);
        bounce->unusable = !bounce->buffer;
        capture_restore(mode);
    }
    return bounce->unusable ? REASON_NO_STAGING : REASON_NONE;
}

/* The test may take a system call, which a loop cannot afford in each round. */
static bool is_stale(struct bounce *bounce, uint64_t dst)
{
    if (dst != bounce->checked && address_is_stale(dst))
        return true;
    bounce->checked = dst;
    return false;
}

/* Every blocking copy of a line takes its destination first. */
static enum reason copy_through(struct call *call, void *buffer)
{
    call->arguments->word[0] = (uintptr_t)buffer;
    CUresult result = order_forward(call);
    call->arguments->word[0] = call->facts.dst;
    if (result == CUDA_SUCCESS)
        memcpy((void *)call->facts.dst, buffer, call->facts.bytes);
    call->facts.kept_wait = true;
    return rewrite_done(call, result);
}

enum reason bounce_attempt(struct call *call)
{
    struct bounce *bounce = call->context->rewrites[REWRITE_bounce];
    enum reason reason = check(call);
    if (reason)
        return reason;
    if (atomic_flag_test_and_set_explicit(&bounce->in_use, memory_order_acquire) &&
        rule(BOUNCE_ONE_USER))
        return REASON_NO_STAGING;
    if (!(reason = prepare(bounce)))
        reason =
            is_stale(bounce, call->facts.dst) ? REASON_INVALID : copy_through(call, bounce->buffer);
    atomic_flag_clear_explicit(&bounce->in_use, memory_order_release);
    return reason;
}
