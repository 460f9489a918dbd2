// One-dimensional fills, and the ways that people fill arrays today.
// Request: line asyncfill|memset|thrust|grid-stride ELEMENT BYTES OFFSET.
#include "fills.h"

#include <asyncfill/asyncfill.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

namespace
{

struct Element {
    size_t size;
    void (*thrust)(void *dst, const void *value, size_t count);
    void (*grid_stride)(void *dst, const void *value, size_t count);
};

template <class T, size_t N> struct Array {
    T item[N];
};

template <class T> __global__ void grid_stride_kernel(T *dst, T value, size_t count)
{
    size_t step = size_t(gridDim.x) * blockDim.x;
    for (size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; i < count; i += step)
        dst[i] = value;
}

size_t resident_blocks()
{
    int multiprocessors = 0;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    return size_t(multiprocessors) * 8;
}

template <class T> T load(const void *bytes)
{
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

template <class T> void by_grid_stride(void *dst, const void *value, size_t count)
{
    static const size_t most = resident_blocks();
    unsigned blocks = unsigned(std::min(most, (count + 255) / 256));
    grid_stride_kernel<<<blocks, 256, 0, stream>>>(static_cast<T *>(dst), load<T>(value), count);
}

template <class T> void by_thrust(void *dst, const void *value, size_t count)
{
    T *first = static_cast<T *>(dst);
    thrust::fill(thrust::cuda::par_nosync.on(stream), first, first + count, load<T>(value));
}

template <class T> Element element()
{
    return {sizeof(T), by_thrust<T>, by_grid_stride<T>};
}

// Each has the alignment that a program would give it.
const Element elements[] = {
    element<unsigned char>(),
    element<unsigned short>(),
    element<uchar3>(),
    element<float>(),
    element<double>(),
    element<float3>(),
    element<float4>(),
    element<double3>(),
    element<Array<float, 16>>(),
    element<Array<double, 9>>(),
    element<Array<float, 1024>>(),
};

// Random bytes, so that no value has a shorter period for us to exploit.
const unsigned char *value()
{
    static const std::vector<unsigned char> bytes = [] {
        std::vector<unsigned char> made(ASYNCFILL_VALUE_SIZE_MAX);
        std::generate(made.begin(), made.end(), std::mt19937());
        return made;
    }();
    return bytes.data();
}

const Element &element_of(size_t size)
{
    for (const Element &element : elements)
        if (element.size == size)
            return element;
    errx(EXIT_FAILURE, "no element has %zu bytes", size);
}

} // namespace

// Typed peers cannot write at a misaligned address, so only our fill takes the offset.
Work line_work(const request &asked)
{
    const Element element = element_of(asked.numbers[0]);
    const size_t count = asked.numbers[1] / element.size, bytes = count * element.size;
    const size_t offset = asked.numbers[2];
    if (bytes + 3 * GUARD > arena_size)
        return {};
    const unsigned char *v = value();
    const std::string way = asked.variant;
    char *dst = arena + GUARD;
    if (way == "memset")
        return {[=] { CHECK(cudaMemsetAsync(dst, *v, bytes, stream)); }, bytes};
    if (way == "thrust")
        return {[=] { element.thrust(dst, v, count); }, bytes};
    if (way == "grid-stride")
        return {[=] { element.grid_stride(dst, v, count); }, bytes};
    Call ours = [=] { check_fill(asyncfill_fill(dst + offset, v, element.size, count, stream)); };
    check_fill(asyncfill_fill_prepare(stream));
    verify({GUARD + offset, bytes, 1, 1, 0, 0}, v, element.size, ours);
    return {ours, bytes};
}
