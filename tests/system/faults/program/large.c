#include "large.h"

#include <string.h>

/* In words. */
enum {
    RING = 8 << 10,
    WARM_UP_RINGS = 8,
    WIDTH = 25,
    PITCH = 32,
    HEIGHT = 4,
    ROWS = 5,
    DEPTH = 12,
    BOX = WIDTH * HEIGHT * DEPTH
};

void warm_up_staging(void)
{
    struct shadow_buffer buffer = buffer_new((size_t)RING * WARM_UP_RINGS - 1);
    verify(buffer);
    buffer_free(buffer);
}

static uint32_t noise(uint32_t seed, size_t index)
{
    return (seed + (uint32_t)index) * 2654435761U;
}

void upload_in(struct shadow_buffer buffer, uint32_t seed, CUstream stream)
{
    for (size_t i = 0; i < buffer.words; i++)
        buffer.expected[i] = noise(seed, i);
    MUST(cuMemcpyHtoDAsync(buffer.address, buffer.expected, buffer.words * sizeof(uint32_t),
                           stream));
    MUST(cuStreamSynchronize(stream));
}

static uint32_t *in_box(struct shadow_buffer buffer, size_t index)
{
    size_t row = index / WIDTH;
    return &buffer.expected[(row / HEIGHT * ROWS + row % HEIGHT) * PITCH + index % WIDTH];
}

void upload_box(struct shadow_buffer buffer, uint32_t seed)
{
    uint32_t source[BOX];
    for (size_t i = 0; i < BOX; i++)
        *in_box(buffer, i) = source[i] = noise(seed, i);
    MUST(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                     .srcHost = source,
                                     .srcPitch = WIDTH * sizeof *source,
                                     .srcHeight = HEIGHT,
                                     .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                     .dstDevice = buffer.address,
                                     .dstPitch = PITCH * sizeof *source,
                                     .dstHeight = ROWS,
                                     .WidthInBytes = WIDTH * sizeof *source,
                                     .Height = HEIGHT,
                                     .Depth = DEPTH}));
    explicit_bzero(source, sizeof source);
}

void verify_box(struct shadow_buffer buffer)
{
    uint32_t found[BOX] = {0};
    MUST(cuMemcpy3D(&(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                     .srcDevice = buffer.address,
                                     .srcPitch = PITCH * sizeof *found,
                                     .srcHeight = ROWS,
                                     .dstMemoryType = CU_MEMORYTYPE_HOST,
                                     .dstHost = found,
                                     .dstPitch = WIDTH * sizeof *found,
                                     .dstHeight = HEIGHT,
                                     .WidthInBytes = WIDTH * sizeof *found,
                                     .Height = HEIGHT,
                                     .Depth = DEPTH}));
    for (size_t i = 0; i < BOX; i++)
        if (found[i] != *in_box(buffer, i))
            fail("word %zu of a box is %#x, not %#x", i, found[i], *in_box(buffer, i));
}

void copy_there_and_back(struct shadow_buffer buffer)
{
    upload_in(buffer, (uint32_t)buffer.address, CU_STREAM_PER_THREAD);
    verify(buffer);
}
