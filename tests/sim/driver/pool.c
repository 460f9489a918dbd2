/* Stream-ordered allocation. The memory exists at once, and goes when its free is reached. The
 * device gets it back later still: from a synchronise that covers the free, however idle the stream
 * is by then. No other wait will do. */
#include "api.h"

#include <stdlib.h>

struct pool {
    struct sim_object object;
    enum sim_memory kind;
    CUdevice device;
    bool destroyed; /* it lasts until its memory is freed */
    uint64_t used, unsettled, reserved, threshold;
};

/* A free that no synchronise has covered. */
struct unsettled {
    struct unsettled *next;
    const struct sim_context *context;
    uint64_t id, stream_id, address, allocation_id;
    bool blocking;
    struct pool *pool; /* NULL for memory from cuMemAlloc, which stays whole meanwhile */
    size_t size;
};

HANDLES(pools, struct pool, 256);
static struct pool *default_pools[MAX_DEVICES];
static struct unsettled *frees;

static struct pool *pool_new(enum sim_memory kind, CUdevice device)
{
    struct pool *pool = handle_new(&pools, NULL);
    pool->kind = kind;
    pool->device = device;
    return pool;
}

static void finish(void *object)
{
    const struct pool *pool = object;
    capacity_give_back(pool->device, pool->reserved);
}

void pools_reset(void)
{
    handles_sweep(&pools, NULL, finish);
    for (CUdevice device = 0; device < MAX_DEVICES; device++)
        default_pools[device] = pool_new(POOLED, device);
}

static CUresult check_supported(void)
{
    return model.settings[SIM_POOLS] ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult find(CUmemoryPool handle, struct pool **pool)
{
    *pool = handle_find(&pools, handle);
    return *pool && !(*pool)->destroyed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static void trim(struct pool *pool, uint64_t least)
{
    uint64_t needed = pool->used + pool->unsettled;
    uint64_t kept = whole_pages(needed > least ? needed : least);
    if (kept < pool->reserved) {
        capacity_give_back(pool->device, pool->reserved - kept);
        pool->reserved = kept;
    }
    if (pool->destroyed && !needed)
        handle_destroy(&pools, pool, finish);
}

CUresult pool_default(CUmemoryPool *pool, CUdevice device)
{
    TRY(device_check(device));
    TRY(check_supported());
    return ANSWER(pool, (CUmemoryPool)default_pools[device]);
}

CUresult pool_create(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    TRY(check_supported());
    if (!properties)
        return CUDA_ERROR_INVALID_VALUE;
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return ANSWER(pool, (CUmemoryPool)pool_new(PINNED, 0));
    TRY(device_check(properties->location.id));
    return ANSWER(pool, (CUmemoryPool)pool_new(POOLED, properties->location.id));
}

CUresult pool_destroy(CUmemoryPool handle)
{
    struct pool *pool;
    TRY(find(handle, &pool));
    if (pool == default_pools[pool->device])
        return CUDA_ERROR_INVALID_VALUE;
    pool->destroyed = true;
    trim(pool, 0);
    return CUDA_SUCCESS;
}

CUresult pool_attribute(CUmemoryPool handle, CUmemPool_attribute attribute, cuuint64_t *value)
{
    struct pool *pool;
    TRY(find(handle, &pool));
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return ANSWER(value, pool->threshold);
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return ANSWER(value, pool->reserved);
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return ANSWER(value, pool->used);
    default:
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult pool_set_attribute(CUmemoryPool handle, CUmemPool_attribute attribute,
                            const cuuint64_t *value)
{
    struct pool *pool;
    TRY(find(handle, &pool));
    if (!value || attribute != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        return CUDA_ERROR_INVALID_VALUE;
    pool->threshold = *value;
    return CUDA_SUCCESS;
}

CUresult pool_trim(CUmemoryPool handle, size_t least)
{
    struct pool *pool;
    TRY(find(handle, &pool));
    trim(pool, least);
    return CUDA_SUCCESS;
}

static CUresult reserve(struct pool *pool, size_t size)
{
    if (size > model.settings[SIM_CAPACITY])
        return CUDA_ERROR_OUT_OF_MEMORY;
    uint64_t needed = whole_pages(pool->used + size);
    if (needed <= pool->reserved)
        return CUDA_SUCCESS;
    if (!capacity_take(pool->device, needed - pool->reserved))
        return CUDA_ERROR_OUT_OF_MEMORY;
    pool->reserved = needed;
    return CUDA_SUCCESS;
}

CUresult pool_allocate(CUdeviceptr *address, size_t size, CUmemoryPool handle,
                       CUstream stream_handle)
{
    TRY(check_supported());
    struct sim_stream *stream;
    TRY(stream_use(stream_handle, &stream));
    struct pool *pool = default_pools[stream->object.context->device];
    if (handle)
        TRY(find(handle, &pool));
    TRY(ANSWER(address, 0));
    if (!size)
        return CUDA_SUCCESS;
    /* What a capture allocates belongs to its graph. */
    bool counted = pool->kind == POOLED && !stream->capture;
    if (counted)
        TRY(reserve(pool, size));
    struct allocation *allocation;
    TRY(allocation_new(stream->object.context, pool->kind, size, &allocation));
    if (counted) {
        allocation->pool = pool;
        pool->used += size;
    }
    *address = allocation->address;
    return CUDA_SUCCESS;
}

void pool_take_back(struct allocation *allocation)
{
    if (allocation->pool)
        allocation->pool->used -= allocation->size;
    allocation->pool = NULL;
}

static void leave_unsettled(struct allocation *allocation, const struct sim_stream *stream)
{
    struct unsettled *entry = must_allocate(sizeof *entry);
    *entry = (struct unsettled){.next = frees,
                                .context = stream->object.context,
                                .id = ++model.next_id,
                                .stream_id = stream->id,
                                .address = allocation->address,
                                .allocation_id = allocation->id,
                                .blocking = !(stream->flags & CU_STREAM_NON_BLOCKING),
                                .pool = allocation->pool,
                                .size = allocation->size};
    frees = entry;
    if (entry->pool)
        entry->pool->unsettled += entry->size;
    pool_take_back(allocation);
}

CUresult pool_free(CUdeviceptr address, CUstream stream_handle)
{
    TRY(check_supported());
    struct sim_stream *stream;
    TRY(stream_use(stream_handle, &stream));
    if (!address)
        return CUDA_SUCCESS;
    struct allocation *allocation = allocation_at(address);
    if (!allocation || allocation->address != address || allocation->free_queued ||
        (allocation->kind != POOLED && allocation->kind != DEVICE && allocation->kind != PINNED))
        return CUDA_ERROR_INVALID_VALUE;
    allocation->free_queued = true;
    /* A graph's memory has the same address at every launch, so it stays. */
    if (stream->capture)
        return stream_submit(stream, &(struct action){.kind = MARKER}, ASYNCHRONOUS);
    leave_unsettled(allocation, stream);
    struct action action = {.kind = FREE, .to.address = address, .value = allocation->id};
    return stream_submit(stream, &action, ASYNCHRONOUS);
}

static bool covers(const struct coverage *coverage, const struct unsettled *entry)
{
    return entry->context == coverage->context && entry->id <= coverage->last_id &&
           (!coverage->stream_id || coverage->stream_id == entry->stream_id ||
            (coverage->legacy && entry->blocking));
}

static void settle(const struct unsettled *entry)
{
    struct allocation *allocation = allocation_at(entry->address);
    if (allocation && allocation->id == entry->allocation_id)
        allocation_delete(allocation);
    if (entry->pool) {
        entry->pool->unsettled -= entry->size;
        trim(entry->pool, entry->pool->threshold);
    }
}

void pools_settle(const struct coverage *coverage)
{
    for (struct unsettled **link = &frees; *link;) {
        struct unsettled *entry = *link;
        if (!covers(coverage, entry)) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        settle(entry);
        free(entry);
    }
    for (struct pool *pool = pools_slots; !coverage->stream_id && pool < pools_slots + pools.used;
         pool++)
        if (pool->object.live && pool->device == coverage->context->device)
            trim(pool, pool->threshold);
}
