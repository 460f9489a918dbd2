#include "rewrite/chunks.h"

#include "base/driver.h"

#include <string.h>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum {
    LINE = 64,
    STREAM_FROM = 1024,
    AHEAD = 4096 /* the processor's own prefetching stops at the end of a page */
};

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static struct side side_of(const struct copy_end *end)
{
    return (struct side){end->address, end->pitch, end->slice_pitch};
}

struct chunks chunks_plan(const struct copy *copy, bool is_upload, uint64_t most)
{
    struct chunks plan = {.host = side_of(is_upload ? &copy->src : &copy->dst),
                          .device = side_of(is_upload ? &copy->dst : &copy->src),
                          .width = copy->width,
                          .height = copy->height,
                          .depth = copy->depth,
                          .is_upload = is_upload};
    uint64_t total = plan.width * plan.height * plan.depth;
    if (copy->src.extent == total && copy->dst.extent == total) {
        plan.width = total;
        plan.height = plan.depth = 1;
    }
    uint64_t slice = plan.width * plan.height;
    uint64_t unit = slice;
    plan.group = total;
    if (slice > most) {
        unit = plan.width > most ? 1 : plan.width;
        plan.group = plan.width > most ? plan.width : slice;
    }
    plan.step = most / unit * unit;
    plan.per_group = (plan.group + plan.step - 1) / plan.step;
    plan.count = total / plan.group * plan.per_group;
    return plan;
}

struct chunk chunks_at(const struct chunks *chunks, uint64_t index)
{
    uint64_t within = index % chunks->per_group * chunks->step;
    return (struct chunk){index / chunks->per_group * chunks->group + within,
                          least(chunks->step, chunks->group - within)};
}

/* Where the byte at `offset` is. */
static uint64_t address_of(const struct chunks *chunks, const struct side *side, uint64_t offset)
{
    uint64_t row = offset / chunks->width;
    return side->address + row / chunks->height * side->slice_pitch +
           row % chunks->height * side->pitch + offset % chunks->width;
}

CUresult chunks_submit(const struct chunks *chunks, struct chunk chunk, unsigned char *staging,
                       CUstream stream)
{
    CUdeviceptr device = address_of(chunks, &chunks->device, chunk.offset);
    if (chunk.bytes <= chunks->width)
        return chunks->is_upload ? driver.upload(device, staging, chunk.bytes, stream)
                                 : driver.download(staging, device, chunk.bytes, stream);
    uint64_t rows = chunk.bytes / chunks->width;
    uint64_t height = least(rows, chunks->height);
    uint64_t pitch = chunks->device.pitch;
    uint64_t device_rows = rows > height ? chunks->device.slice_pitch / pitch : height;
    CUDA_MEMCPY3D box = {.WidthInBytes = chunks->width, .Height = height, .Depth = rows / height};
    box.srcMemoryType = chunks->is_upload ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    box.dstMemoryType = chunks->is_upload ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    box.srcHost = box.dstHost = staging; /* the one that does not apply is ignored */
    box.srcDevice = box.dstDevice = device;
    box.srcPitch = chunks->is_upload ? chunks->width : pitch;
    box.dstPitch = chunks->is_upload ? pitch : chunks->width;
    box.srcHeight = chunks->is_upload ? height : device_rows;
    box.dstHeight = chunks->is_upload ? device_rows : height;
    return driver.copy_3d(&box, stream);
}

/* Stores that pass the cache by need not read their lines first, which is a third of the traffic.
 */
static void copy_run(unsigned char *to, const unsigned char *from, size_t bytes)
{
#if defined(__x86_64__)
    if (bytes >= STREAM_FROM) {
        size_t at = -(uintptr_t)to % LINE;
        memcpy(to, from, at);
        for (; bytes - at >= LINE; at += LINE) {
            _mm_prefetch((const char *)((uintptr_t)from + at + AHEAD), _MM_HINT_T1);
#pragma GCC unroll 4
            for (size_t i = at; i < at + LINE; i += sizeof(__m128i))
                _mm_stream_si128((void *)(to + i), _mm_loadu_si128((const void *)(from + i)));
        }
        to += at, from += at, bytes -= at;
    }
#endif
    memcpy(to, from, bytes);
}

void chunks_move(const struct chunks *chunks, struct chunk part, unsigned char *staging)
{
    for (uint64_t done = 0, run; done < part.bytes; done += run) {
        uint64_t offset = part.offset + done;
        unsigned char *host = (unsigned char *)address_of(chunks, &chunks->host, offset);
        run = least(part.bytes - done, chunks->width - offset % chunks->width);
        if (chunks->is_upload)
            copy_run(staging + done, host, run);
        else
            copy_run(host, staging + done, run);
    }
#if defined(__x86_64__)
    _mm_sfence();
#endif
}
