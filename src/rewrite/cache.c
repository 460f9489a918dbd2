#include "rewrite/cache.h"

#include "base/driver.h"
#include "base/rules.h"
#include "rewrite/debt.h"
#include "rewrite/state.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <pthread.h>
#include <string.h>

enum {
    DEVICE_SHARE = 20, /* 5% */
    WASTED_MAX = 4
};

static atomic_bool ever_kept;

/* A thread that finds the caches empty must also find their memory free. Taken before any other
 * lock, and held only while waiting for work that the program takes for ended. */
static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;

void cache_start(struct cache *cache, CUdevice device)
{
    size_t total = 0;
    int has_pools = 0;
    if (driver.free_in_order)
        driver.device_attribute(&has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, device);
    cache->frees_in_order = has_pools;
    cache->cap = option(OPTION_CACHE_MAX);
    if (option_values[OPTION_CACHE_MAX].given)
        return;
    driver.device_memory(&total, device);
    if (cache->cap > total / DEVICE_SHARE)
        cache->cap = total / DEVICE_SHARE;
}

static bool is_same(struct request a, struct request b)
{
    return a.width == b.width && a.rows == b.rows && a.element == b.element;
}

/* Now, since a stream may need memory, and a release may come when there is none. */
static bool have_stream(struct cache *cache)
{
    CUstream stream = NULL;
    if (!cache->stream && driver.stream_create(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS)
        cache->stream = stream;
    return cache->stream != NULL;
}

enum reason cache_admits(struct cache *cache, const struct block *block)
{
    if (!cache->frees_in_order)
        return REASON_NO_POOLS;
    enum reason reason = REASON_NONE;
    track_lock();
    if (block->bytes > cache->cap) {
        reason = REASON_TOO_LARGE;
    } else if (cache->resting || cache->wasted >= WASTED_MAX) {
        cache->recent[cache->recent_count++ % CACHE_RECENT] = block->request;
        reason = REASON_NO_GAIN;
    } else if (cache->count == CACHE_BLOCKS || cache->bytes + block->bytes > cache->cap) {
        cache->resting = !cache->reused;
        reason = REASON_CACHE_FULL;
    }
    track_unlock();
    return reason || have_stream(cache) ? reason : REASON_FAILED;
}

void cache_put(struct cache *cache, const struct block *block)
{
    track_lock();
    books_set_kept(block->address, true);
    cache->blocks[cache->count++] = *block;
    cache->bytes += block->bytes;
    atomic_store_explicit(&ever_kept, true, memory_order_relaxed);
    track_unlock();
}

struct block cache_take(struct cache *cache, struct request request)
{
    struct block block = {0};
    track_lock();
    for (size_t i = cache->count; i-- > 0 && !block.address;) {
        if (!is_same(cache->blocks[i].request, request))
            continue;
        block = cache->blocks[i];
        cache->blocks[i] = cache->blocks[--cache->count];
        cache->bytes -= block.bytes;
        cache->reused = true;
        cache->wasted = 0;
        books_set_kept(block.address, false);
    }
    for (size_t i = 0; i < CACHE_RECENT && cache->resting; i++)
        cache->resting = !is_same(cache->recent[i], request);
    track_unlock();
    return block;
}

/* cuMemFree waits for the whole device, and so for kernels that were launched after the program's
 * free and may never end by themselves. A free in an idle stream waits for nothing, and takes
 * effect when that stream is synchronised. The first one takes 10 ms. */
static void free_blocks(const struct cache *cache, const struct block *blocks, size_t count,
                        bool may_wait)
{
    for (size_t i = 0; i < count; i++) {
        struct place place;
        books_remove(blocks[i].address, &place);
        if (may_wait || driver.free_in_order(blocks[i].address, cache->stream) != CUDA_SUCCESS)
            driver.free(blocks[i].address);
    }
    if (!may_wait && driver.stream_synchronize(cache->stream) != CUDA_SUCCESS)
        driver.context_synchronize();
}

static void release(struct context *context, struct call *call, bool waited)
{
    struct cache *cache = &context->rewrites->cache;
    struct block blocks[CACHE_BLOCKS];
    track_lock();
    size_t count = cache->count;
    memcpy(blocks, cache->blocks, count * sizeof *blocks);
    cache->wasted += count && !waited && !cache->reused;
    cache->reused &= !count;
    cache->count = cache->bytes = 0;
    track_unlock();
    if (!count)
        return;
    if (rule(KEPT_PAYS))
        debt_pay(call); /* their last users, and their zeroing */
    bool is_idle = (waited || work_outlook(context, NULL).idle) && in_flight_has_one_thread() &&
                   !process.bypassed;
    struct context_switch entered = context_enter(context);
    CUstreamCaptureMode mode = capture_relax();
    free_blocks(cache, blocks, count, is_idle || !rule(KEPT_NO_WAIT));
    capture_restore(mode);
    context_leave(entered);
}

void cache_release_after_wait(struct call *call)
{
    pthread_mutex_lock(&releasing);
    release(call->context, call, true);
    pthread_mutex_unlock(&releasing);
}

void cache_release(struct call *call)
{
    if (!ever_kept)
        return;
    call_announce(call);
    pthread_mutex_lock(&releasing);
    for (struct context *context = NULL; (context = context_visit_next(context));)
        release(context, call, false);
    pthread_mutex_unlock(&releasing);
}

void cache_release_for(struct call *call, uint64_t address)
{
    struct place place;
    if (ever_kept && books_find(address, &place) && place.kept && rule(KEPT_REFUSED))
        cache_release(call);
}

/* A launch that cannot make the device heap, and a load or mapping that cannot get memory, have
 * errors of their own. A failure in a capture ends it, and would not be the same a second time. */
bool cache_may_have_caused(CUresult result, const struct stream *stream)
{
    bool lacks_memory =
        result == CUDA_ERROR_OUT_OF_MEMORY || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
        result == CUDA_ERROR_SHARED_OBJECT_INIT_FAILED || result == CUDA_ERROR_MAP_FAILED;
    return lacks_memory && ever_kept && rule(KEPT_RELEASED) &&
           !(stream && stream_in_capture(stream));
}
