/* A free keeps its block, zeroed. It leaves a debt where it can, and otherwise waits. */
#include "rewrite/cache.h"

#include "base/driver.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/wait.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    DEVICE_SHARE = 20, /* 5% */
    /* From here, zeroing takes longer than the calls that move it out of the program's way. */
    ZERO_ASIDE_FROM = 16 << 20
};

/* How long a release waits for zeroing: for a call that has run out of memory, and for any other.
 */
#define LAST_PATIENCE_NS UINT64_C(30000000000)
#define PATIENCE_NS UINT64_C(1000000000)

/* A thread that finds the caches empty must also find their memory free. Taken before any other
 * lock, and held only while waiting for work that the program takes for ended. */
static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;

void *cache_start(const struct context *context)
{
    struct cache *cache = calloc(1, sizeof *cache);
    if (!cache)
        return NULL;
    size_t total = 0;
    int has_pools = 0;
    int alignment = 0;
    if (driver.free_in_order)
        driver.device_attribute(&has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
                                context->device);
    driver.device_attribute(&alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, context->device);
    zeroing_start(&cache->zeroing, context->device);
    cache->frees_in_order = has_pools;
    cache->pitch_unit = alignment > 0 ? (uint64_t)alignment : DEVICE_ALIGNMENT;
    cache->blocks.slack = &context->device_slack;
    cache->blocks.cap = option(OPTION_CACHE_MAX);
    if (option_values[OPTION_CACHE_MAX].given)
        return cache;
    driver.device_memory(&total, context->device);
    if (cache->blocks.cap > total / DEVICE_SHARE)
        cache->blocks.cap = total / DEVICE_SHARE;
    return cache;
}

void cache_fork(void)
{
    releasing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

bool cache_may_hold_spare(struct cache *cache, uint64_t bytes)
{
    return !cache->is_tight && blocks_have_room(&cache->blocks, bytes);
}

/* Now, since a stream may need memory, and a release may come when there is none. */
static bool have_stream(struct cache *cache)
{
    CUstream stream = NULL;
    if (!cache->stream && driver.stream_create(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS)
        cache->stream = stream;
    return cache->stream != NULL;
}

static bool zero_in_line(struct call *call, const struct block *block,
                         const struct pending_work *pending)
{
    static const unsigned char nothing = 0;
    struct write write = {
        .shape = {block->address, rule(KEPT_ZEROED) ? block->capacity : 1, 1, 1, 0, 0, &nothing, 1},
        .region = &call->release.region,
    };
    return write_on_debt(call, pending, &write) == REASON_REWRITTEN;
}

static enum reason zero_on_debt(struct call *call, struct cache *cache, struct block *block,
                                const struct pending_work *pending)
{
    uint64_t owed = 0;
    bool aside =
        block->capacity >= ZERO_ASIDE_FROM && cache_may_hold_spare(cache, 2 * block->capacity);
    if (!(aside ? zeroing_begin_on_debt(&cache->zeroing, call->context, block, pending, &owed)
                : zero_in_line(call, block, pending)) ||
        debt_commit(call) != CUDA_SUCCESS)
        return REASON_FAILED;
    zeroing_note_ended(&cache->zeroing, owed);
    return REASON_NONE;
}

static enum reason zero_after_wait(struct call *call, struct cache *cache, struct block *block)
{
    uint64_t begun = cache->zeroing.begun;
    enum reason reason = wait_as_free(call);
    if (reason)
        return reason;
    call->facts.kept_wait = true;
    zeroing_note_ended(&cache->zeroing, begun);
    return zeroing_begin(&cache->zeroing, block) ? REASON_NONE : REASON_FAILED;
}

/* The debt stands, or the wait is over, before another thread can take the block. */
static enum reason zero(struct call *call, struct cache *cache, struct block *block)
{
    write_expect_more(call);
    struct pending_work pending = work_pending(call->context, NULL);
    /* The driver maps and unmaps nothing for such a block, so only its wait is worth saving. */
    bool is_cheap = in_flight_has_one_thread() && allocations_share_page(&call->release.region);
    if (is_cheap && pending.idle)
        return REASON_NO_GAIN;
    enum reason reason = pending.non_blocking_busy && rule(FREE_NON_BLOCKING)
                             ? REASON_NON_BLOCKING
                             : debt_claim(call, &pending);
    if (reason)
        return is_cheap ? reason : zero_after_wait(call, cache, block);
    reason = zero_on_debt(call, cache, block, &pending);
    debt_release();
    return reason;
}

enum reason cache_screen(const struct call *call)
{
    return call->release.region.kind == MEMORY_PINNED ? REASON_NOT_PLAIN : REASON_NONE;
}

enum reason cache_attempt(struct call *call)
{
    struct cache *cache = call->context->rewrites[REWRITE_cache];
    struct block block;
    enum reason reason =
        cache->frees_in_order ? blocks_admit(&cache->blocks, call, &block) : REASON_NO_POOLS;
    if (reason || (reason = have_stream(cache) ? zero(call, cache, &block) : REASON_FAILED))
        return reason;
    if (!blocks_put(&cache->blocks, &block))
        return REASON_CACHE_FULL;
    /* Another thread's flush for good may have come before the block did. */
    if (process_has_stopped() || (process_has(PROCESS_PEERS) && rule(KEPT_NO_PEERS)))
        cache_flush(call, 0);
    return rewrite_done(call, CUDA_SUCCESS);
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
    struct cache *cache = context->rewrites[REWRITE_cache];
    struct block list[BLOCKS_MAX];
    bool has_run_out = call && !call_succeeded(call);
    if (cache->zeroing.ended < cache->zeroing.begun) {
        debt_pay(call);
        struct context_switch entered = context_enter(context);
        zeroing_poll(&cache->zeroing, has_run_out ? LAST_PATIENCE_NS : PATIENCE_NS);
        context_leave(entered);
    }
    size_t count =
        (waited ? blocks_take_stale : blocks_take_all)(&cache->blocks, list, cache->zeroing.ended);
    if (!count)
        return;
    if (has_run_out)
        cache->is_tight = true;
    if (rule(KEPT_PAYS))
        debt_pay(call); /* their last users, and their zeroing */
    bool is_idle = (waited || work_pending(context, NULL).idle) && in_flight_has_one_thread() &&
                   !process_has(PROCESS_BYPASSED);
    struct context_switch entered = context_enter(context);
    CUstreamCaptureMode mode = capture_relax();
    free_blocks(cache->stream, list, count, is_idle || !rule(KEPT_NO_WAIT));
    capture_restore(mode);
    context_leave(entered);
}

/* A real free has just waited for the context, so stale blocks can go too. */
void cache_forwarded(struct call *call)
{
    if (!call->submission.waits || call->facts.reason != REASON_CACHE_FULL)
        return;
    pthread_mutex_lock(&releasing);
    release(call->context, call, true);
    pthread_mutex_unlock(&releasing);
}

/* Waits only for what the skipped frees would have. */
void cache_flush(struct call *call, unsigned what)
{
    (void)what;
    pthread_mutex_lock(&releasing);
    for (struct context *context = NULL; (context = context_visit_next(context));)
        release(context, call, false);
    pthread_mutex_unlock(&releasing);
}
