/* A free keeps its block, zeroed, and leaves a debt. reuse.c takes the block back. */
#include "base/driver.h"
#include "base/rules.h"
#include "order/debt.h"
#include "rewrite/blocks.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    DEVICE_SHARE = 20 /* 5% */
};

/* A thread that finds the caches empty must also find their memory free. Taken before any other
 * lock, and held only while waiting for work that the program takes for ended. */
static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;

void *cache_start(const struct context *context)
{
    struct blocks *blocks = calloc(1, sizeof *blocks);
    if (!blocks)
        return NULL;
    size_t total = 0;
    int has_pools = 0;
    if (driver.free_in_order)
        driver.device_attribute(&has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                                context->device);
    blocks->frees_in_order = has_pools;
    blocks->cap = option(OPTION_CACHE_MAX);
    if (option_values[OPTION_CACHE_MAX].given)
        return blocks;
    driver.device_memory(&total, context->device);
    if (blocks->cap > total / DEVICE_SHARE)
        blocks->cap = total / DEVICE_SHARE;
    return blocks;
}

void cache_fork(void)
{
    releasing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static enum reason admit(struct blocks *blocks, const struct block *block)
{
    enum reason reason = blocks->frees_in_order ? blocks_admit(blocks, block) : REASON_NO_POOLS;
    /* Now, since a stream may need memory, and a release may come when there is none. */
    CUstream stream = NULL;
    if (!reason && !blocks->stream && !driver.stream_create(&stream, CU_STREAM_NON_BLOCKING))
        blocks->stream = stream;
    return reason || blocks->stream ? reason : REASON_FAILED;
}

/* Fresh allocations are zero in practice, and old programs lean on it. */
static enum reason zero(struct call *call, const struct pending_work *pending)
{
    static const unsigned char nothing = 0;
    struct write write = {
        .shape = {call->facts.dst, rule(KEPT_ZEROED) ? call->facts.bytes : 1, 1, 1, 0, 0, &nothing,
                  1},
        .region = &call->release.region,
    };
    return write_on_debt(call, pending, &write);
}

enum reason cache_screen(const struct call *call)
{
    (void)call;
    return REASON_NONE;
}

enum reason cache_attempt(struct call *call)
{
    const struct region *region = &call->release.region;
    if (!region->request.width || region->begin != call->facts.dst ||
        region->context != call->context)
        return REASON_NOT_PLAIN;
    write_expect_more(call);
    struct pending_work pending = work_pending(call->context, NULL);
    if (pending.non_blocking_busy && rule(FREE_NON_BLOCKING))
        return REASON_NON_BLOCKING;
    enum reason reason = debt_claim(call, &pending);
    if (reason)
        return reason;
    struct blocks *blocks = call->context->rewrites[REWRITE_cache];
    struct block block = {region->begin, call->facts.bytes, region->request};
    if (!(reason = admit(blocks, &block)) && (reason = zero(call, &pending)) == REASON_REWRITTEN) {
        /* The debt stands before another thread can take the block. */
        call_serve(call, debt_commit(call));
        process_note(PROCESS_HOLDS);
        blocks_put(blocks, &block);
    }
    debt_release();
    return reason;
}

/* cuMemFree waits for the whole device, and so for kernels that were launched after the program's
 * free and may never end by themselves. A free in an idle stream waits for nothing, and takes
 * effect when that stream is synchronised. The first one takes 10 ms. */
static void free_blocks(CUstream stream, const struct block *list, size_t count, bool may_wait)
{
    for (size_t i = 0; i < count; i++) {
        struct region region;
        allocations_remove(list[i].address, &region);
        if (may_wait || driver.free_in_order(list[i].address, stream) != CUDA_SUCCESS)
            driver.free(list[i].address);
    }
    if (!may_wait && driver.stream_synchronize(stream) != CUDA_SUCCESS)
        driver.context_synchronize();
}

static void release(struct context *context, struct call *call, bool waited)
{
    struct blocks *blocks = context->rewrites[REWRITE_cache];
    struct block list[BLOCKS_MAX];
    size_t count = blocks_take_all(blocks, list, !waited);
    if (!count)
        return;
    if (rule(KEPT_PAYS))
        debt_pay(call); /* their last users, and their zeroing */
    bool is_idle = (waited || work_pending(context, NULL).idle) && in_flight_has_one_thread() &&
                   !process_has(PROCESS_BYPASSED);
    struct context_switch entered = context_enter(context);
    CUstreamCaptureMode mode = capture_relax();
    free_blocks(blocks->stream, list, count, is_idle || !rule(KEPT_NO_WAIT));
    capture_restore(mode);
    context_leave(entered);
}

/* A real free has just waited for the context, so blocks that are of no more use can go too. */
void cache_forwarded(struct call *call)
{
    enum reason reason = call->facts.reason;
    if (!call->submission.waits ||
        (reason != REASON_CACHE_FULL && reason != REASON_IDENTITY && reason != REASON_SHARED))
        return;
    pthread_mutex_lock(&releasing);
    release(call->context, call, true);
    pthread_mutex_unlock(&releasing);
}

/* Waits only for what the skipped frees would have. */
void cache_flush(struct call *call)
{
    pthread_mutex_lock(&releasing);
    for (struct context *context = NULL; (context = context_visit_next(context));)
        release(context, call, false);
    pthread_mutex_unlock(&releasing);
}
