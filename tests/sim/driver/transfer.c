/* Copies and memsets, and when each holds the host. The rules are those of "API synchronization
 * behavior" in the driver's manual; where that says "might", the host is not held. */
#include "api.h"

#include <string.h>

enum {
    CONTEXT_SYNC_MEMOPS = 0x80 /* CU_CTX_SYNC_MEMOPS, which CUDA 12.0 lacks */
};

struct endpoint {
    enum sim_memory kind;
    bool sync_memops;
};

static bool is_empty(const struct extent *extent)
{
    return !extent->width || !extent->height || !extent->depth;
}

static bool is_host(enum sim_memory kind)
{
    return kind > MANAGED;
}

static CUresult examine(const struct side *side, const struct extent *extent, bool must_be_known,
                        struct endpoint *end)
{
    if (!side->address || (extent->height > 1 && side->pitch < extent->width))
        return CUDA_ERROR_INVALID_VALUE;
    *end = (struct endpoint){PAGEABLE, context_current()->flags & CONTEXT_SYNC_MEMOPS};
    const struct allocation *found = allocation_holding(side->address, side_span(side, extent));
    if (found) {
        end->kind = found->kind;
        end->sync_memops |= found->sync_memops;
        return CUDA_SUCCESS;
    }
    bool misses = must_be_known || address_is_ours(side->address) || allocation_at(side->address);
    return misses ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

static void stage_source(struct action *action)
{
    const struct extent *extent = &action->extent;
    const unsigned char *from = (const unsigned char *)action->from.address;
    action->byte_count = extent->width * extent->height * extent->depth;
    unsigned char *next = action->bytes = must_allocate(action->byte_count);
    for (size_t z = 0; z < extent->depth; z++)
        for (size_t y = 0; y < extent->height; y++, next += extent->width)
            memcpy(next, from + z * action->from.slice_pitch + y * action->from.pitch,
                   extent->width);
    action->from.pitch = extent->width;
    action->from.slice_pitch = extent->width * extent->height;
}

/* The host waits for earlier work and for staging, but not for the bytes to arrive. */
static CUresult upload_after_wait(CUstream handle, struct sim_stream *stream, struct action *action)
{
    TRY(stream_wait_for_turn(stream));
    TRY(stream_use(handle, &stream));
    stage_source(action);
    return stream_submit(stream, action, ASYNCHRONOUS);
}

static CUresult copy_blocking(struct action *action, struct endpoint to, struct endpoint from)
{
    struct sim_stream *stream;
    TRY(stream_use(NULL, &stream));
    if (stream->capture || to.sync_memops || from.sync_memops || !kind_is_device(to.kind))
        return stream_submit(stream, action, WAIT_AFTER);
    if (from.kind == PAGEABLE)
        return upload_after_wait(NULL, stream, action);
    return stream_submit(stream, action, kind_is_device(from.kind) ? ASYNCHRONOUS : WAIT_AFTER);
}

static CUresult copy_async(CUstream handle, struct action *action, struct endpoint to,
                           struct endpoint from)
{
    struct sim_stream *stream;
    TRY(stream_use(handle, &stream));
    if (stream->capture)
        return stream_submit(stream, action, ASYNCHRONOUS);
    if (to.kind == PAGEABLE || (is_host(to.kind) && is_host(from.kind)))
        return stream_submit(stream, action, WAIT_AFTER);
    if (from.kind == PAGEABLE && !model.settings[SIM_LATE_SOURCE]) {
        const struct extent *extent = &action->extent;
        if (extent->width * extent->height * extent->depth > model.settings[SIM_STAGING_MAX])
            return upload_after_wait(handle, stream, action);
        stage_source(action);
    }
    return stream_submit(stream, action, ASYNCHRONOUS);
}

static CUresult examine_copy(struct action *action, enum direction direction, struct endpoint *to,
                             struct endpoint *from)
{
    TRY(examine(&action->to, &action->extent, direction & TO_DEVICE, to));
    TRY(examine(&action->from, &action->extent, direction & FROM_DEVICE, from));
    action->kind = COPY;
    action->pageable_to = to->kind == PAGEABLE;
    action->pageable_from = from->kind == PAGEABLE;
    return CUDA_SUCCESS;
}

static CUresult copy_box(struct action *action, enum direction direction, const CUstream *stream)
{
    if (is_empty(&action->extent))
        return CUDA_SUCCESS;
    struct endpoint to;
    struct endpoint from;
    TRY(examine_copy(action, direction, &to, &from));
    return stream ? copy_async(*stream, action, to, from) : copy_blocking(action, to, from);
}

CUresult copy_line(uint64_t to, uint64_t from, size_t size, enum direction direction,
                   const CUstream *stream)
{
    struct action action = {.to.address = to, .from.address = from, .extent = {size, 1, 1}};
    return copy_box(&action, direction, stream);
}

static bool is_linear(CUmemorytype type)
{
    return type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE ||
           type == CU_MEMORYTYPE_UNIFIED;
}

static struct side corner(uint64_t base, size_t pitch, size_t rows, size_t x, size_t y, size_t z)
{
    return (struct side){base ? base + (z * rows + y) * pitch + x : 0, pitch, pitch * rows};
}

static CUresult read_box(struct action *action, enum direction *direction,
                         const CUDA_MEMCPY3D *copy)
{
    if (!copy || !is_linear(copy->dstMemoryType) || !is_linear(copy->srcMemoryType))
        return CUDA_ERROR_INVALID_VALUE;
    if (copy->Depth > 1 && (copy->dstHeight < copy->Height || copy->srcHeight < copy->Height))
        return CUDA_ERROR_INVALID_VALUE;
    uint64_t to =
        copy->dstMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->dstHost : copy->dstDevice;
    uint64_t from =
        copy->srcMemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)copy->srcHost : copy->srcDevice;
    *action = (struct action){
        .to =
            corner(to, copy->dstPitch, copy->dstHeight, copy->dstXInBytes, copy->dstY, copy->dstZ),
        .from = corner(from, copy->srcPitch, copy->srcHeight, copy->srcXInBytes, copy->srcY,
                       copy->srcZ),
        .extent = {copy->WidthInBytes, copy->Height, copy->Depth},
    };
    *direction = (copy->dstMemoryType == CU_MEMORYTYPE_DEVICE ? TO_DEVICE : INFERRED) |
                 (copy->srcMemoryType == CU_MEMORYTYPE_DEVICE ? FROM_DEVICE : INFERRED);
    return CUDA_SUCCESS;
}

CUresult copy_3d(const CUDA_MEMCPY3D *copy, const CUstream *stream)
{
    struct action action;
    enum direction direction;
    TRY(read_box(&action, &direction, copy));
    return copy_box(&action, direction, stream);
}

CUresult copy_describe(struct action *action, const CUDA_MEMCPY3D *copy)
{
    enum direction direction;
    struct endpoint to;
    struct endpoint from;
    TRY(read_box(action, &direction, copy));
    return is_empty(&action->extent) ? CUDA_ERROR_INVALID_VALUE
                                     : examine_copy(action, direction, &to, &from);
}

CUresult copy_2d(const CUDA_MEMCPY2D *copy, const CUstream *stream)
{
    if (!copy)
        return CUDA_ERROR_INVALID_VALUE;
#define SAME(member) .member = copy->member
    CUDA_MEMCPY3D box = {SAME(srcXInBytes),   SAME(srcY),     SAME(srcMemoryType), SAME(srcHost),
                         SAME(srcDevice),     SAME(srcPitch), SAME(dstXInBytes),   SAME(dstY),
                         SAME(dstMemoryType), SAME(dstHost),  SAME(dstDevice),     SAME(dstPitch),
                         SAME(WidthInBytes),  SAME(Height),   .Depth = 1};
#undef SAME
    return copy_3d(&box, stream);
}

/* It does not hold the host, but is ordered with the legacy streams of both contexts. */
CUresult copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
                   size_t size)
{
    struct sim_context *ends[] = {context_find(to_context), context_find(from_context)};
    if (!ends[0] || !ends[1])
        return CUDA_ERROR_INVALID_CONTEXT;
    if (size && (!allocation_holding(to, size) || !allocation_holding(from, size)))
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_stream *stream;
    TRY(stream_use(NULL, &stream));
    for (size_t i = 0; i < 2; i++)
        stream_append_marker(stream, stream_append_marker(ends[i]->legacy, NULL));
    TRY(copy_line(to, from, size, ON_DEVICE, &(CUstream){NULL}));
    for (size_t i = 0; i < 2; i++)
        stream_append_marker(ends[i]->legacy, stream->tail);
    return CUDA_SUCCESS;
}

static CUresult examine_set(struct action *action, const CUDA_MEMSET_NODE_PARAMS *set,
                            struct endpoint *to)
{
    size_t unit = set->elementSize;
    *action = (struct action){.kind = SET,
                              .to = {set->dst, set->pitch, 0},
                              .extent = {set->width * unit, set->height, 1},
                              .value = set->value,
                              .value_size = unit};
    if (set->width > SIZE_MAX / unit || is_empty(&action->extent) || set->dst % unit ||
        (set->height > 1 && set->pitch % unit))
        return CUDA_ERROR_INVALID_VALUE;
    return examine(&action->to, &action->extent, true, to);
}

CUresult set_describe(struct action *action, const CUDA_MEMSET_NODE_PARAMS *set)
{
    struct endpoint to;
    return examine_set(action, set, &to);
}

CUresult set_rows(CUdeviceptr address, size_t pitch, unsigned value, size_t value_size,
                  size_t width, size_t height, const CUstream *handle)
{
    if (!width || !height)
        return CUDA_SUCCESS;
    CUDA_MEMSET_NODE_PARAMS set = {address, pitch, value, (unsigned)value_size, width, height};
    struct action action;
    struct endpoint to;
    struct sim_stream *stream;
    TRY(examine_set(&action, &set, &to));
    TRY(stream_use(handle ? *handle : NULL, &stream));
    bool holds_host = !handle && (to.sync_memops || !kind_is_device(to.kind));
    return stream_submit(stream, &action, holds_host ? WAIT_AFTER : ASYNCHRONOUS);
}
