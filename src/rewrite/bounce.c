/* A pageable copy of modest size takes the driver longer than a pinned one and a memcpy. So the
 * program's own blocking call is made, with a pinned buffer as its host end. */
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
    /* The driver sends so many bytes inside the command, which is as quick. */
    INLINE_UPLOAD_MAX = 64 << 10,
    /* Pinning is taken to cost what one copy saves, for each so many bytes. */
    WARM_UP_BYTES = 1 << 10
};

struct bounce {
    atomic_flag in_use; /* nobody waits for it, since its user may be waiting for the GPU */
    uint64_t candidates;
    uint64_t checked[2]; /* the host end of the latest download and upload */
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
    bool is_readback = facts->bytes <= FILL_MAILBOX_MAX;
    bool suits = facts->kind == KIND_UPLOAD
                     ? facts->src_memory == MEMORY_PAGEABLE && facts->bytes > INLINE_UPLOAD_MAX
                     : facts->kind == KIND_DOWNLOAD && facts->dst_memory == MEMORY_PAGEABLE &&
                           (!is_readback || option(OPTION_READBACKS));
    return suits && call->copy.is_line && !facts->async && call->stream &&
                   facts->bytes <= option(OPTION_BOUNCE_MAX)
               ? REASON_NONE
               : REASON_UNRELATED;
}

/* An upload's source is read before the call's wait. Earlier work could write it, or hold the copy
 * back until another thread has. */
static enum reason check(const struct call *call, bool is_upload)
{
    const struct copy_end *host = is_upload ? &call->copy.src : &call->copy.dst;
    const struct copy_end *device = is_upload ? &call->copy.dst : &call->copy.src;
    if (!region_is_plain(&device->region) || device->region.context != call->context)
        return REASON_NOT_PLAIN;
    if (!region_holds(&device->region, device->address, device->extent) ||
        !copy_end_is_pageable(host))
        return REASON_INVALID;
    if (call->context->sleeps) /* a pinned upload waits for its end, and waking up is slow */
        return REASON_SLEEPING;
    if (call->context->walks_host_pages)
        return REASON_NO_GAIN;
    if (!is_upload || !rule(BOUNCE_SOURCE_READY))
        return REASON_NONE;
    struct pending_work pending = work_pending(call->context, NULL);
    bool may_change = process_has(PROCESS_SHARED) || pending.hazard || pending.kernel_unfinished;
    return may_change ? REASON_SOURCE : REASON_NONE;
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
static bool is_stale(struct bounce *bounce, const struct facts *facts, bool is_upload)
{
    uint64_t host = is_upload ? facts->src : facts->dst;
    if (host != bounce->checked[is_upload] && address_is_stale(host))
        return true;
    bounce->checked[is_upload] = host;
    return false;
}

/* Every blocking copy of a line takes its destination and then its source. */
static enum reason copy_through(struct call *call, void *buffer, bool is_upload)
{
    uint64_t *argument = &call->arguments->word[is_upload];
    void *host = (void *)*argument;
    if (is_upload)
        memcpy(buffer, host, call->facts.bytes);
    *argument = (uintptr_t)buffer;
    CUresult result = order_forward(call);
    *argument = (uintptr_t)host;
    if (!is_upload && result == CUDA_SUCCESS)
        memcpy(host, buffer, call->facts.bytes);
    call->facts.kept_wait = true;
    return rewrite_done(call, result);
}

enum reason bounce_attempt(struct call *call)
{
    struct bounce *bounce = call->context->rewrites[REWRITE_bounce];
    bool is_upload = call->facts.kind == KIND_UPLOAD;
    enum reason reason = check(call, is_upload);
    if (reason)
        return reason;
    if (atomic_flag_test_and_set_explicit(&bounce->in_use, memory_order_acquire) &&
        rule(BOUNCE_ONE_USER))
        return REASON_NO_STAGING;
    if (!(reason = prepare(bounce)))
        reason = is_stale(bounce, &call->facts, is_upload)
                     ? REASON_INVALID
                     : copy_through(call, bounce->buffer, is_upload);
    atomic_flag_clear_explicit(&bounce->in_use, memory_order_release);
    return reason;
}
