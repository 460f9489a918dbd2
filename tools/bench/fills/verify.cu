// Checks a fill byte for byte, on the device.
#include "fills.h"

#include <asyncfill/asyncfill.h>

namespace
{

constexpr unsigned char POISON = 0xEE;

__device__ unsigned char expected[ASYNCFILL_VALUE_SIZE_MAX];
__device__ unsigned wrong;

__global__ void compare(const unsigned char *bytes, size_t size, Region region, unsigned period)
{
    size_t step = size_t(gridDim.x) * blockDim.x;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < size; i += step) {
        size_t x = i - region.offset;
        bool inside = i >= region.offset;
        if (region.depth > 1) {
            inside &= x / region.slice_pitch < region.depth;
            x %= region.slice_pitch;
        }
        if (region.height > 1) {
            inside &= x / region.pitch < region.height;
            x %= region.pitch;
        }
        if (bytes[i] != (inside && x < region.width ? expected[x % period] : POISON))
            wrong = 1;
    }
}

} // namespace

void verify(const Region &region, const void *value, size_t value_size, const Call &call)
{
    size_t size = region.offset + (region.depth - 1) * region.slice_pitch +
                  (region.height - 1) * region.pitch + region.width + GUARD;
    CHECK(cudaMemset(arena, POISON, size));
    CHECK(cudaMemcpyToSymbol(expected, value, value_size));
    call();
    compare<<<2048, 256, 0, stream>>>((unsigned char *)arena, size, region, unsigned(value_size));
    CHECK(cudaGetLastError());
    unsigned any_wrong = 1;
    CHECK(cudaMemcpyFromSymbol(&any_wrong, wrong, sizeof any_wrong));
    if (any_wrong)
        errx(EXIT_FAILURE, "wrong result: %zu x %zu x %zu bytes of a %zu-byte value at offset %zu",
             region.width, region.height, region.depth, value_size, region.offset);
}
