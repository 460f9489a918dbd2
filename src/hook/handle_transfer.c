/* Memsets and copies. One of no bytes does nothing and waits for nothing. */
#include "base/rules.h"
#include "hook/handlers.h"
#include "rewrite/rewrite.h"
#include "rewrite/submit.h"
#include "rewrite/write.h"
#include "track/addresses.h"
#include "track/process.h"

static CUresult set(struct call *call, size_t size, bool is_plane)
{
    uint32_t value = call_unsigned(call, is_plane ? 2 : 1); /* both targets are little-endian */
    struct fill_shape shape = {
        .dst = call_word(call, 0),
        .height = is_plane ? call_word(call, 4) : 1,
        .depth = 1,
        .pitch = is_plane ? call_word(call, 1) : 0,
        .value = &value,
        .value_size = size,
    };
    call->facts.dst = shape.dst;
    if (__builtin_mul_overflow(call_word(call, is_plane ? 3 : 2), size, &shape.width) ||
        __builtin_mul_overflow(shape.width, shape.height, &call->facts.bytes))
        return submit_unlisted(call);
    if (value && addresses_fit(shape.dst, size))
        addresses_sent(&value, size, shape.dst);
    return call->facts.bytes ? rewrite_memset(call, &shape) : call_forward(call);
}

CUresult handle_set8(struct call *call)
{
    return set(call, 1, false);
}

CUresult handle_set16(struct call *call)
{
    return set(call, 2, false);
}

CUresult handle_set32(struct call *call)
{
    return set(call, 4, false);
}

CUresult handle_set8_2d(struct call *call)
{
    return set(call, 1, true);
}

CUresult handle_set16_2d(struct call *call)
{
    return set(call, 2, true);
}

CUresult handle_set32_2d(struct call *call)
{
    return set(call, 4, true);
}

static enum kind direction(const struct copy *copy)
{
    if (place_is_host(&copy->dst) == place_is_host(&copy->src))
        return KIND_COPY;
    return place_is_host(&copy->src) ? KIND_UPLOAD : KIND_DOWNLOAD;
}

static CUresult copy_line(struct call *call, bool is_unified)
{
    struct facts *facts = &call->facts;
    facts->dst = call_word(call, 0);
    facts->src = call_word(call, 1);
    facts->bytes = call_word(call, 2);
    if (!facts->bytes)
        return call_forward(call);
    struct copy copy = {
        facts->kind == KIND_DOWNLOAD ? books_classify_host(facts->dst) : books_classify(facts->dst),
        facts->kind == KIND_UPLOAD ? books_classify_host(facts->src) : books_classify(facts->src),
        facts->bytes, facts->bytes, true};
    if (is_unified)
        facts->kind = direction(&copy);
    return rewrite_copy(call, &copy);
}

CUresult handle_copy(struct call *call)
{
    return copy_line(call, false);
}

CUresult handle_copy_unified(struct call *call)
{
    return copy_line(call, true);
}

/* CUDA orders it with the work of both contexts. */
CUresult handle_copy_between_contexts(struct call *call)
{
    submit_settle(call);
    CUresult result = submit_unlisted(call);
    submit_crossed();
    return result;
}

CUresult handle_copy_peer(struct call *call)
{
    struct place source = books_classify(call_word(call, 2));
    struct place target = books_classify(call_word(call, 0));
    uint64_t bytes = call_word(call, 4);
    if (bytes && (place_refuses(&target, call_word(call, 0), bytes) ||
                  place_refuses(&source, call_word(call, 2), bytes)))
        return CUDA_ERROR_INVALID_VALUE;
    if (!place_is_plain(&source) && source.kind != MEMORY_OTHER && rule(ROUTE_UNREAD_SOURCE))
        process_hide_addresses();
    return handle_copy_between_contexts(call);
}

static CUresult write_value(struct call *call, size_t size)
{
    addresses_sent(&call->arguments->word[2], size, call_word(call, 1));
    return submit_unlisted(call);
}

CUresult handle_write32(struct call *call)
{
    return write_value(call, sizeof(uint32_t));
}

CUresult handle_write64(struct call *call)
{
    return write_value(call, sizeof(uint64_t));
}

/* One end of a 3D copy. */
struct end {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x, y, z;
    size_t pitch, rows;
};

static struct place locate(struct end end, const CUDA_MEMCPY3D *box, uint64_t *address,
                           uint64_t *extent)
{
    if (end.type == CU_MEMORYTYPE_ARRAY)
        return (struct place){.kind = MEMORY_OTHER};
    size_t slice = end.pitch * end.rows;
    *address = (end.type == CU_MEMORYTYPE_HOST ? (uintptr_t)end.host : end.device) + end.x +
               end.y * end.pitch + end.z * slice;
    *extent = box->WidthInBytes + (box->Height - 1) * end.pitch + (box->Depth - 1) * slice;
    return books_classify(*address);
}

static CUresult copy_box(struct call *call, const CUDA_MEMCPY3D *box)
{
    struct facts *facts = &call->facts;
    facts->bytes = box->WidthInBytes * box->Height * box->Depth;
    if (!box->WidthInBytes || !box->Height)
        return call_forward(call);
    if (!facts->bytes)
        return submit_unlisted(call);
    struct copy copy = {0};
    copy.dst =
        locate((struct end){box->dstMemoryType, box->dstHost, box->dstDevice, box->dstXInBytes,
                            box->dstY, box->dstZ, box->dstPitch, box->dstHeight},
               box, &facts->dst, &copy.dst_extent);
    copy.src =
        locate((struct end){box->srcMemoryType, box->srcHost, box->srcDevice, box->srcXInBytes,
                            box->srcY, box->srcZ, box->srcPitch, box->srcHeight},
               box, &facts->src, &copy.src_extent);
    facts->kind = direction(&copy);
    return rewrite_copy(call, &copy);
}

CUresult handle_copy_3d(struct call *call)
{
    const CUDA_MEMCPY3D *box = call_pointer(call, 0);
    return box ? copy_box(call, box) : submit_unlisted(call);
}

CUresult handle_copy_2d(struct call *call)
{
    const CUDA_MEMCPY2D *plane = call_pointer(call, 0);
    if (!plane)
        return submit_unlisted(call);
    CUDA_MEMCPY3D box = {
        .srcXInBytes = plane->srcXInBytes,
        .srcY = plane->srcY,
        .srcMemoryType = plane->srcMemoryType,
        .srcHost = plane->srcHost,
        .srcDevice = plane->srcDevice,
        .srcPitch = plane->srcPitch,
        .dstXInBytes = plane->dstXInBytes,
        .dstY = plane->dstY,
        .dstMemoryType = plane->dstMemoryType,
        .dstHost = plane->dstHost,
        .dstDevice = plane->dstDevice,
        .dstPitch = plane->dstPitch,
        .WidthInBytes = plane->WidthInBytes,
        .Height = plane->Height,
        .Depth = 1,
    };
    return copy_box(call, &box);
}
