// What these loops share. Their twins allocate before the clock starts, and keep what they get.
#pragma once

#include "loops/loops.cuh"

std::vector<Loop> algorithm_loops();
std::vector<Loop> host_loops();
std::vector<Loop> solver_loops();
std::vector<Loop> temporary_loops();

// Device scratch of 2.4 to 4 MB, of a new size in each round.
class Scratch
{
  public:
    unsigned *data = nullptr;
    unsigned words = 0;

    explicit Scratch(bool kept) : kept(kept)
    {
        if (kept)
            CHECK(cudaMalloc(&data, most_words * sizeof *data));
    }
    Scratch(const Scratch &) = delete;
    ~Scratch()
    {
        if (kept)
            CHECK(cudaFree(data));
    }
    // The sizes run on from turn to turn, or a cache could learn them all. They then differ
    // between processes, so no result may depend on them.
    void acquire()
    {
        static uint32_t state = 1;
        state = state * 1664525 + 1013904223;
        words = least_words + (state >> 8) % (most_words - least_words + 1);
        if (!kept)
            CHECK(cudaMalloc(&data, words * sizeof *data));
    }
    void release()
    {
        if (!kept)
            CHECK(cudaFree(data));
    }

  private:
    static constexpr unsigned least_words = 600000, most_words = 1000000;
    const bool kept;
};

// Folds both ends of a buffer into *sum, before and after its time, and then changes them. So the
// sum shows a write that is missing, early or late.
static __global__ void touch_ends(unsigned *sum, volatile unsigned *data, unsigned words,
                                  unsigned us)
{
    unsigned early = data[0] + 3 * data[words - 1];
    device_spin(us);
    if (blockIdx.x || threadIdx.x)
        return;
    unsigned folded = *sum * 31 + early + 5 * data[0] + 7 * data[words - 1] + 1;
    *sum = folded;
    data[0] = folded;
    data[words - 1] = ~folded;
}
