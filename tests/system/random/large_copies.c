/* Pageable copies of a line, of rows or of slices, whose last bytes are a buffer's first words. */
#include "system/random/bulk.h"
#include "system/random/call.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_BYTES = 4 << 10,
    LEAST_WIDTH = BUFFER_WORDS * sizeof(word),
    GUARD_BYTES = 64,
    UNTOUCHED = 0x5a
};

enum shape {
    LINE,
    ROWS,
    SLICES,
    SHAPES
};

/* The bytes of a copy lie in the last columns and rows of each side. */
struct side {
    unsigned char *base;
    size_t pitch, rows;
};

struct large_copy {
    enum shape shape;
    bool is_upload, is_unified;
    size_t width, height, depth;
    struct side host, device;
    unsigned char *block; /* the host's side, between guards */
    size_t block_bytes;
};

static size_t bytes_of(const struct large_copy *copy, struct side side)
{
    return side.pitch * side.rows * copy->depth;
}

static unsigned char *row_of(const struct large_copy *copy, struct side side, size_t row)
{
    size_t line = (row / copy->height + 1) * side.rows - copy->height + row % copy->height;
    return side.base + (line + 1) * side.pitch - copy->width;
}

/* Rows and slices may each be shorter or longer than a chunk, and have gaps on either side. */
static void choose_shape(struct large_copy *copy, word value)
{
    size_t bytes = LEAST_BYTES + (size_t)value * 7;
    size_t row_bytes = value % 8 ? LEAST_WIDTH + value % 190 : 1100 + value % 1000;
    size_t rows = copy->shape == LINE ? 1 : 1 + bytes / row_bytes;
    copy->width = copy->shape == LINE ? bytes : row_bytes;
    copy->depth = copy->shape == SLICES ? 1 + (1 + value % 23) % rows : 1;
    copy->height = 1 + (rows - 1) / copy->depth;
    copy->host = copy->device = (struct side){NULL, copy->width, copy->height};
    if (copy->shape != LINE) {
        copy->host.pitch += (size_t)(value % 3) * 5;
        copy->device.pitch += (size_t)(value / 3 % 3) * 8;
    }
    if (copy->shape == SLICES) {
        copy->host.rows += value / 9 % 2;
        copy->device.rows += value / 18 % 2;
    }
}

/* The library cannot look for addresses in a source with gaps, which ends routing in the process.
 */
static bool source_may_have_gaps(const struct program *program)
{
    return program->contract == CONTRACT_SAFE || (program->features & WITH_UNREAD_SOURCES);
}

static struct large_copy plan(const struct step_call *call, bool is_upload, unsigned char *end)
{
    const struct program_step *step = call->step;
    struct large_copy copy = {
        .shape = step->form % SHAPES, .is_upload = is_upload, .is_unified = step->value % 5 == 0};
    choose_shape(&copy, step->value);
    if (is_upload && !source_may_have_gaps(call->machine->program))
        copy.host = (struct side){NULL, copy.width, copy.height};
    EXPECT(copy.height && bytes_of(&copy, copy.device) <= BULK_BYTES);
    copy.device.base = end - bytes_of(&copy, copy.device);
    copy.block_bytes = GUARD_BYTES + bytes_of(&copy, copy.host) + GUARD_BYTES;
    copy.block = malloc(copy.block_bytes);
    EXPECT(copy.block);
    memset(copy.block, UNTOUCHED, copy.block_bytes);
    copy.host.base = copy.block + GUARD_BYTES - step->value % 16;
    return copy;
}

static CUDA_MEMCPY3D box_of(const struct large_copy *copy)
{
    struct side dst = copy->is_upload ? copy->device : copy->host;
    struct side src = copy->is_upload ? copy->host : copy->device;
    CUmemorytype host = copy->is_unified ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_HOST;
    CUmemorytype device = copy->is_unified ? CU_MEMORYTYPE_UNIFIED : CU_MEMORYTYPE_DEVICE;
    return (CUDA_MEMCPY3D){.srcXInBytes = src.pitch - copy->width,
                           .srcY = src.rows - copy->height,
                           .srcMemoryType = copy->is_upload ? host : device,
                           .srcHost = src.base,
                           .srcDevice = (CUdeviceptr)src.base,
                           .srcPitch = src.pitch,
                           .srcHeight = src.rows,
                           .dstXInBytes = dst.pitch - copy->width,
                           .dstY = dst.rows - copy->height,
                           .dstMemoryType = copy->is_upload ? device : host,
                           .dstHost = dst.base,
                           .dstDevice = (CUdeviceptr)dst.base,
                           .dstPitch = dst.pitch,
                           .dstHeight = dst.rows,
                           .WidthInBytes = copy->width,
                           .Height = copy->height,
                           .Depth = copy->depth};
}

/* With no stream, it is the blocking call. */
static int submit(const struct large_copy *copy, const cudaStream_t *stream)
{
    struct side dst = copy->is_upload ? copy->device : copy->host;
    struct side src = copy->is_upload ? copy->host : copy->device;
    void *to = row_of(copy, dst, 0);
    void *from = row_of(copy, src, 0);
    enum cudaMemcpyKind kind = copy->is_upload ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    if (copy->is_unified)
        kind = cudaMemcpyDefault;
    if (copy->shape == LINE)
        return (int)(stream ? cudaMemcpyAsync(to, from, copy->width, kind, *stream)
                            : cudaMemcpy(to, from, copy->width, kind));
    if (copy->shape == ROWS)
        return (int)(stream ? cudaMemcpy2DAsync(to, dst.pitch, from, src.pitch, copy->width,
                                                copy->height, kind, *stream)
                            : cudaMemcpy2D(to, dst.pitch, from, src.pitch, copy->width,
                                           copy->height, kind));
    CUDA_MEMCPY3D box = box_of(copy);
    return (int)(stream ? DRIVER(cuMemcpy3DAsync)(&box, *stream) : DRIVER(cuMemcpy3D)(&box));
}

/* The blocking call of a program that is built for per-thread default streams. */
static CUresult submit_per_thread(const struct large_copy *copy)
{
    CUDA_MEMCPY3D box = box_of(copy);
    if (copy->shape == LINE)
        return DRIVER_AS(cuMemcpy, "cuMemcpy_ptds")(box.dstDevice, box.srcDevice, copy->width);
    return DRIVER_AS(cuMemcpy3D, "cuMemcpy3D_v2_ptds")(&box);
}

static bool is_blocking(const struct step_call *call)
{
    return step_types[call->step->kind].traits & BLOCKING;
}

static void make_copy(const struct step_call *call, const struct large_copy *copy)
{
    /* The blocking form only adds a wait, which a gate would not let end. */
    if (call->step->stream == STREAM_PER_THREAD && call->step->value % 3 && !call->machine->gate)
        MUST(submit_per_thread(copy));
    else
        MUST(submit(copy, is_blocking(call) ? NULL : &call->stream));
}

static struct bulk *bulk_of(const struct step_call *call, struct operand place)
{
    const struct program *program = call->machine->program;
    struct bulk **bulk = &call->machine->bulks[place.buffer];
    if (!*bulk)
        *bulk = bulk_create(starts_as_zero(program, program->buffers[place.buffer].memory));
    return *bulk;
}

static size_t bulk_offset(const struct large_copy *copy, const word *words, size_t row)
{
    return BULK_BYTES - (size_t)((const unsigned char *)words - row_of(copy, copy->device, row));
}

static unsigned char *host_words(const struct step_call *call, const struct large_copy *copy)
{
    return copy->host.base + bytes_of(copy, copy->host) - call->bytes;
}

/* The bytes neither repeat nor spell an address. */
static void fill_source(const struct step_call *call, const struct large_copy *copy)
{
    word noise = call->step->value;
    for (size_t i = 0; i < copy->block_bytes; i++) {
        noise = noise * 1664525 + 1013904223;
        copy->block[i] = (unsigned char)(noise >> 24 | 0x80);
    }
    word words[BUFFER_WORDS];
    for (unsigned i = 0; i < call->step->count; i++)
        words[i] = source_word(call->step, i);
    memcpy(host_words(call, copy), words, call->bytes);
    memset(host_words(call, copy) - sizeof(word), 0, sizeof(word)); /* nor with the first word */
}

static void expect_untouched(const struct large_copy *copy)
{
    bool host_memory_is_untouched =
        copy->block[0] == UNTOUCHED &&
        memcmp(copy->block, copy->block + 1, copy->block_bytes - 1) == 0;
    EXPECT(host_memory_is_untouched);
}

static void upload_large(const struct step_call *call)
{
    struct large_copy copy = plan(call, true, (unsigned char *)call->dst + call->bytes);
    struct bulk *bulk = bulk_of(call, call->step->dst);
    fill_source(call, &copy);
    for (size_t row = 0; row < copy.height * copy.depth; row++)
        bulk_write(bulk, bulk_offset(&copy, call->dst, row), row_of(&copy, copy.host, row),
                   copy.width);
    make_copy(call, &copy);
    if (is_blocking(call))
        memset(copy.block, UNTOUCHED, copy.block_bytes);
    call->pending->large_source = copy.block;
}

static void download_large(const struct step_call *call)
{
    struct large_copy copy = plan(call, false, (unsigned char *)call->src + call->bytes);
    const struct bulk *bulk = bulk_of(call, call->step->src);
    make_copy(call, &copy);
    /* A real driver is known to hold the host only for a line. */
    if (call->machine->program->for_gpu && !is_blocking(call) && copy.shape != LINE)
        MUST(cudaStreamSynchronize(call->stream));
    word words[BUFFER_WORDS];
    memcpy(words, host_words(call, &copy), call->bytes);
    EXPECT_EQ(checksum(words, call->step->count), call->step->seen);
    for (size_t row = 0; row < copy.height * copy.depth; row++) {
        unsigned char *found = row_of(&copy, copy.host, row);
        bulk_check(bulk, bulk_offset(&copy, call->src, row), found, copy.width);
        memset(found, UNTOUCHED, copy.width);
    }
    expect_untouched(&copy);
    free(copy.block);
}

/* Only the last byte is outside the allocation, so every chunk but the last would be taken. */
static void copy_too_far(const struct step_call *call)
{
    const struct program_step *step = call->step;
    struct large_copy copy =
        plan(call, step->value % 2, (unsigned char *)(call->dst + BUFFER_WORDS) + 1);
    bulk_of(call, step->dst); /* so that the end of the program checks it */
    if (copy.is_upload)
        fill_source(call, &copy);
    int refusal = submit(&copy, step->slow ? NULL : &call->stream);
    cudaGetLastError();
    EXPECT(refusal);
    call_note(call, refusal);
    if (!copy.is_upload)
        expect_untouched(&copy);
    free(copy.block);
}

bool perform_large_copy(const struct step_call *call)
{
    const struct step_type *type = &step_types[call->step->kind];
    if (!(type->traits & LARGE))
        return false;
    if (type->traits & INERT)
        copy_too_far(call);
    else if (type->dst_memory)
        upload_large(call);
    else
        download_large(call);
    return true;
}
