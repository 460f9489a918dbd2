/* Copies. One of no bytes does nothing and waits for nothing. */
#include "base/hot.h"
#include "base/rules.h"
#include "hook/entries.h"
#include "track/process.h"

static enum kind direction(const struct copy *copy)
{
    return copy_kind(region_is_host(&copy->dst.region), region_is_host(&copy->src.region));
}

static bool is_foreign(const struct call *call, const struct region *region)
{
    return region_is_plain(region) && region->context != call->context;
}

/* Once call->copy and the kind are set. */
static HOT void describe(struct call *call)
{
    struct facts *facts = &call->facts;
    const struct region *dst = &call->copy.dst.region;
    const struct region *src = &call->copy.src.region;
    call->operation = OPERATION_COPY;
    facts->dst = call->copy.dst.address;
    facts->src = call->copy.src.address;
    facts->dst_memory = dst->kind;
    facts->src_memory = src->kind;
    uses_start(&call->uses, USER_COPY);
    uses_add_bytes(&call->uses, dst, facts->dst, call->copy.dst.extent);
    uses_add_bytes(&call->uses, src, facts->src, call->copy.src.extent);

    enum host_wait wait = facts_host_wait(facts);
    bool plain = region_is_plain(dst) && region_is_plain(src);
    bool to_pageable = dst->kind == MEMORY_PAGEABLE && region_is_plain(src);
    bool is_hazard = !plain && wait != HOST_WAIT_CERTAIN && rule(LISTED_COPIES);
    call->submission = (struct submission){
        .uses = &call->uses,
        .work.hazard = is_hazard ? REASON_UNLISTED : REASON_NONE,
        .behind = to_pageable || (src->kind == MEMORY_PAGEABLE && region_is_plain(dst)),
        /* Programs rely on waits that are not promised, too. */
        .covers = wait != HOST_WAIT_NONE || (!plain && !facts->async),
        .barrier = true,
        /* The driver hands such a download over on the calling thread, unless the device can write
         * there. */
        .ends = to_pageable && facts->kind == KIND_DOWNLOAD &&
                !process_has(PROCESS_DEVICE_READS_HOST | PROCESS_BYPASSED),
        .waits = wait == HOST_WAIT_CERTAIN,
        .crosses = is_foreign(call, dst) || is_foreign(call, src),
    };
}

static HOT void read_end(struct copy_end *end, uint64_t address, uint64_t bytes, bool is_host)
{
    end->region = is_host ? allocations_classify_host(address) : allocations_classify(address);
    end->address = address;
    end->extent = end->pitch = end->slice_pitch = bytes;
}

static HOT void decode_line(struct call *call, bool is_unified)
{
    struct facts *facts = &call->facts;
    struct copy *copy = &call->copy;
    facts->bytes = call_word(call, 2);
    if (!facts->bytes) {
        facts->effect = EFFECT_NONE;
        return;
    }
    read_end(&copy->dst, call_word(call, 0), facts->bytes, facts->kind == KIND_DOWNLOAD);
    read_end(&copy->src, call_word(call, 1), facts->bytes, facts->kind == KIND_UPLOAD);
    copy->width = facts->bytes;
    copy->height = copy->depth = 1;
    copy->is_line = copy->is_regular = true;
    copy->is_unified = is_unified;
    if (is_unified)
        facts->kind = direction(copy);
    describe(call);
}

static HOT void decode_directed(struct call *call)
{
    decode_line(call, false);
}

static void decode_unified(struct call *call)
{
    decode_line(call, true);
}

static HOT void after_copy(struct call *call)
{
    if (call->operation && call_succeeded(call))
        call_note_copy(call);
}

const struct handler copy_handler = {
    .decode = decode_directed, .after = after_copy, .needs = NEEDED_AT_PADDING};
const struct handler copy_unified_handler = {
    .decode = decode_unified, .after = after_copy, .needs = NEEDED_AT_PADDING};

/* It is read only for its range errors. Its row's traits release any kept block in it. */
static void decode_peer(struct call *call)
{
    struct copy *copy = &call->copy;
    uint64_t bytes = call_word(call, 4);
    read_end(&copy->dst, call_word(call, 0), bytes, false);
    read_end(&copy->src, call_word(call, 2), bytes, false);
    copy->is_line = copy->is_regular = copy->dst.region.kept = copy->src.region.kept = false;
    if (bytes)
        call->operation = OPERATION_COPY;
}

static void track_peer(struct call *call)
{
    const struct region *source = &call->copy.src.region;
    if (!region_is_plain(source) && source->kind != MEMORY_OTHER && rule(ROUTE_UNREAD_SOURCE))
        process_hide_addresses();
}

const struct handler copy_peer_handler = {
    .decode = decode_peer, .track = track_peer, .needs = NEEDED_NEAR_PADDING};

/* One end of a 3D copy. */
struct box_end {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x, y, z;
    size_t pitch, rows;
};

static struct copy_end locate(struct box_end end, const CUDA_MEMCPY3D *box)
{
    if (end.type == CU_MEMORYTYPE_ARRAY)
        return (struct copy_end){.region.kind = MEMORY_OTHER};
    size_t slice = end.pitch * end.rows;
    uint64_t address = (end.type == CU_MEMORYTYPE_HOST ? (uintptr_t)end.host : end.device) + end.x +
                       end.y * end.pitch + end.z * slice;
    return (struct copy_end){allocations_classify(address), address,
                             box->WidthInBytes + (box->Height - 1) * end.pitch +
                                 (box->Depth - 1) * slice,
                             end.pitch, slice};
}

/* Within these limits nothing overflows, and every device takes the pitch. */
static bool is_regular(struct box_end end, const struct copy_end *located, const CUDA_MEMCPY3D *box)
{
    enum {
        SLICE_BITS = 40,
        DEPTH_MAX = 1 << 22
    };
    bool is_host = end.type == CU_MEMORYTYPE_HOST;
    bool has_slices = box->Depth > 1 || end.z;
    return (end.type == CU_MEMORYTYPE_UNIFIED ||
            (region_is_host(&located->region) ? is_host : end.type == CU_MEMORYTYPE_DEVICE)) &&
           (is_host ? end.host != NULL : end.device != 0) &&
           (end.pitch | end.rows | end.x | end.y | box->WidthInBytes | box->Height) <= INT32_MAX &&
           (end.z | box->Depth) < DEPTH_MAX && located->slice_pitch >> SLICE_BITS == 0 &&
           end.x + box->WidthInBytes <= end.pitch &&
           (end.y + box->Height <= end.rows || (!has_slices && !end.rows));
}

static void decode_box(struct call *call, const CUDA_MEMCPY3D *box)
{
    struct facts *facts = &call->facts;
    facts->bytes = box ? box->WidthInBytes * box->Height * box->Depth : 0;
    if (!facts->bytes) {
        facts->effect = box && (!box->WidthInBytes || !box->Height) ? EFFECT_NONE : EFFECT_OPAQUE;
        return;
    }
    struct box_end dst = {box->dstMemoryType, box->dstHost, box->dstDevice, box->dstXInBytes,
                          box->dstY,          box->dstZ,    box->dstPitch,  box->dstHeight};
    struct box_end src = {box->srcMemoryType, box->srcHost, box->srcDevice, box->srcXInBytes,
                          box->srcY,          box->srcZ,    box->srcPitch,  box->srcHeight};
    struct copy *copy = &call->copy;
    *copy = (struct copy){locate(dst, box), locate(src, box), box->WidthInBytes, box->Height,
                          .depth = box->Depth};
    copy->is_regular = is_regular(dst, &copy->dst, box) && is_regular(src, &copy->src, box) &&
                       !box->dstLOD && !box->srcLOD && !box->reserved0 && !box->reserved1;
    facts->kind = direction(&call->copy);
    describe(call);
}

static void decode_3d(struct call *call)
{
    decode_box(call, call_pointer(call, 0));
}

static void decode_2d(struct call *call)
{
    const CUDA_MEMCPY2D *plane = call_pointer(call, 0);
    if (!plane) {
        decode_box(call, NULL);
        return;
    }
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
    decode_box(call, &box);
}

const struct handler copy_2d_handler = {
    .decode = decode_2d, .after = after_copy, .needs = NEEDED_IF_PADDED, .finds_kind = true};
const struct handler copy_3d_handler = {
    .decode = decode_3d, .after = after_copy, .needs = NEEDED_IF_PADDED, .finds_kind = true};
