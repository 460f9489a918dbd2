// Plain runtime calls that the preload turns into fills.
// Requests: box - DIMENSIONS, and upload - VARIED, which is 0 for one repeated value.
#include "fills.h"

#include <numeric>
#include <vector>

namespace
{

constexpr size_t UPLOAD_BYTES = size_t(64) << 20;
constexpr unsigned char BYTE = 0x5A;
constexpr Region RECTANGLE = {GUARD, 64, size_t(1) << 19, 1, 512, 0};
constexpr Region BOX = {GUARD, 800, 200, 200, 1024, 1024 * 256};

void memset_2d()
{
    CHECK(cudaMemset2D(arena + GUARD, RECTANGLE.pitch, BYTE, RECTANGLE.width, RECTANGLE.height));
}

void memset_3d()
{
    CHECK(cudaMemset3D({arena + GUARD, BOX.pitch, BOX.pitch, BOX.slice_pitch / BOX.pitch}, BYTE,
                       {BOX.width, BOX.height, BOX.depth}));
}

} // namespace

Work box_work(const request &asked)
{
    if (RECTANGLE.height * RECTANGLE.pitch + 3 * GUARD > arena_size)
        return {};
    const bool flat = asked.numbers[0] == 2;
    const Region &region = flat ? RECTANGLE : BOX;
    Call call = flat ? memset_2d : memset_3d;
    verify(region, &BYTE, 1, call);
    return {call, region.width * region.height * region.depth};
}

Work upload_work(const request &asked)
{
    if (UPLOAD_BYTES > arena_size)
        return {};
    static std::vector<float> sources[2];
    const bool varied = asked.numbers[0];
    std::vector<float> &source = sources[varied];
    source.assign(UPLOAD_BYTES / sizeof(float), 1.0f);
    if (varied)
        std::iota(source.begin(), source.end(), 0.0f);
    Call call = [from = source.data()] {
        CHECK(cudaMemcpy(arena, from, UPLOAD_BYTES, cudaMemcpyHostToDevice));
    };
    std::vector<float> arrived(source.size());
    CHECK(cudaMemset(arena, BYTE, UPLOAD_BYTES));
    call();
    CHECK(cudaMemcpy(arrived.data(), arena, UPLOAD_BYTES, cudaMemcpyDeviceToHost));
    if (arrived != source)
        errx(EXIT_FAILURE, "wrong result in an upload");
    return {call, UPLOAD_BYTES};
}
