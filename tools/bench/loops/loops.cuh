// Each loop has a legacy form and a twin rewritten by hand with async calls. Both give the same
// checksum, and only if every write reaches its own kernel and no other. A loop frees all that it
// made, because live streams and pinned memory change how later calls behave.
#pragma once

#include "protocol/check.h"
#include "protocol/spin.cuh"

#include <cstdint>
#include <vector>

struct Run {
    bool twin;
    unsigned iterations;
    double elapsed_us = 0;
    uint64_t checksum = 0;

    void start()
    {
        CHECK(cudaDeviceSynchronize());
        elapsed_us = -now_us();
    }
    // A read-back closes the timed section: a synchronise alone might be skipped.
    void stop(const unsigned *sum)
    {
        unsigned value = 0;
        CHECK(cudaMemcpy(&value, sum, sizeof value, cudaMemcpyDeviceToHost));
        elapsed_us += now_us();
        CHECK(cudaGetLastError());
        add(value);
    }
    void add(unsigned value)
    {
        checksum = checksum * 1000003 + value;
    }
};

struct Loop {
    const char *name;
    void (*run)(Run &);
};

// Answers requests until none is left.
void serve_loops(std::initializer_list<std::vector<Loop>> lists);

std::vector<Loop> one_stream_loops();
std::vector<Loop> many_stream_loops();

// Zeroed device memory.
class Words
{
  public:
    explicit Words(size_t count = 1)
    {
        CHECK(cudaMalloc(&words, count * sizeof *words));
        CHECK(cudaMemset(words, 0, count * sizeof *words));
    }
    Words(const Words &) = delete;
    ~Words()
    {
        CHECK(cudaFree(words));
    }
    operator unsigned *() const
    {
        return words;
    }

  private:
    unsigned *words;
};

// Work on the host, which makes no call.
inline void host_spin(unsigned us)
{
    if (us == 0)
        return;
    for (double end = now_us() + us; now_us() < end;) {
    }
}

// Folds *input into *sum. It reads at both ends of its time, so that a late write and an early one
// both change the sum.
static __global__ void fold(unsigned *sum, const volatile unsigned *input, unsigned us)
{
    unsigned value = *input;
    if (us) {
        device_spin(us);
        value += 7 * *input;
    }
    *sum = *sum * 31 + value + 1;
}

static __global__ void shuffle_words(unsigned *data, unsigned words, unsigned seed)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned mixed = (i + 1) * 0x9e3779b1 + seed * 0x85ebca6b;
    if (i < words)
        data[i] = (mixed ^ mixed >> 15) * 0xc2b2ae35;
}

// Gives a buffer words in no order, in the default stream.
static inline void shuffle(unsigned *data, unsigned words, unsigned seed)
{
    shuffle_words<<<(words + 255) / 256, 256>>>(data, words, seed);
}
