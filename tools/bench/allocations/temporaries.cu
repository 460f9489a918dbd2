// Device memory that lives for one round.
#include "allocations.cuh"

#include <optional>

namespace
{

__global__ void use_scratch(unsigned *sum, volatile unsigned *data, unsigned words, unsigned value)
{
    data[0] = value;
    data[words - 1] = ~value;
    device_spin(20);
    *sum = *sum * 31 + data[0] + 3 * data[words - 1];
}

void varied_scratch(Run &run)
{
    Words sum;
    Scratch scratch(run.twin);
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        scratch.acquire();
        use_scratch<<<1, 1>>>(sum, scratch.data, scratch.words, i);
        scratch.release();
    }
    run.stop(sum);
}

// Owns pitched memory, as the matrices of an image library do.
class Image
{
  public:
    explicit Image(unsigned width) : width(width)
    {
        CHECK(cudaMallocPitch(&pixels, &pitch, width * sizeof *pixels, height));
    }
    Image(const Image &) = delete;
    ~Image()
    {
        CHECK(cudaFree(pixels));
    }
    void paint(int byte)
    {
        CHECK(cudaMemset2DAsync(pixels, pitch, byte, pitch, height));
    }
    void process(unsigned *sum)
    {
        touch_ends<<<height, 32>>>(sum, pixels, width, 50);
    }

  private:
    static constexpr unsigned height = 128;
    unsigned width, *pixels;
    size_t pitch;
};

struct Pyramid {
    Image large{65536}, small{2048};

    void process(unsigned *sum)
    {
        large.paint(0);
        small.paint(1);
        large.process(sum);
        small.process(sum);
    }
};

void pitched(Run &run)
{
    Words sum;
    std::optional<Pyramid> kept;
    if (run.twin)
        kept.emplace();
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        if (kept)
            kept->process(sum);
        else
            Pyramid().process(sum);
    }
    run.stop(sum);
}

} // namespace

std::vector<Loop> temporary_loops()
{
    return {{"scratch", varied_scratch}, {"pitched", pitched}};
}
