// A solver's step, in a program that also has a pinned buffer for snapshots.
#include "allocations.cuh"

#include <atomic>
#include <chrono>
#include <thread>

namespace
{

// Copies of a device buffer, in pinned memory that no kernel is given. The buffer stays the same,
// so that the result does not depend on when they are taken.
class Snapshots
{
  public:
    Snapshots()
    {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        CHECK(cudaMallocHost(&pinned, bytes));
        shuffle(field, words, 1);
        CHECK(cudaMemcpy(&expected, field + (words - 1), sizeof expected, cudaMemcpyDeviceToHost));
    }
    ~Snapshots()
    {
        CHECK(cudaFreeHost(pinned));
        CHECK(cudaStreamDestroy(stream));
    }
    void fetch()
    {
        pinned[words - 1] = ~expected;
        CHECK(cudaMemcpyAsync(pinned, field, bytes, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        wrong += pinned[words - 1] != expected;
    }
    void add_to(Run &run) const
    {
        run.add(wrong);
        run.add(pinned[0]);
    }

  private:
    static constexpr unsigned words = 1 << 18;
    static constexpr size_t bytes = words * sizeof(unsigned);
    Words field{words};
    cudaStream_t stream;
    unsigned *pinned, expected, wrong = 0;
};

__global__ void sweep(unsigned *residual, volatile unsigned *scratch, unsigned words,
                      const volatile unsigned *parameters)
{
    unsigned value = parameters[0] + scratch[0] + 3 * scratch[words - 1];
    device_spin(15);
    value += 5 * parameters[0] + 1;
    scratch[0] = value;
    scratch[words - 1] = ~value;
    *residual = *residual * 31 + value;
}

void solve(Run &run)
{
    constexpr unsigned parameter_count = 16, sweeps = 3;
    Words residual, parameters(parameter_count);
    Scratch scratch(run.twin);
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        unsigned values[parameter_count] = {i + 1, 2, 3}, seen = 0;
        CHECK(cudaMemcpy(parameters, values, sizeof values, cudaMemcpyHostToDevice));
        scratch.acquire();
        CHECK(cudaMemset(scratch.data, 0, scratch.words * sizeof *scratch.data));
        for (unsigned k = 0; k < sweeps; k++)
            sweep<<<1, 1>>>(residual, scratch.data, scratch.words, parameters);
        scratch.release();
        CHECK(cudaMemcpy(&seen, residual, sizeof seen, cudaMemcpyDeviceToHost));
        run.add(seen);
    }
    run.stop(residual);
}

void one_thread(Run &run)
{
    Snapshots snapshots;
    snapshots.fetch();
    solve(run);
    snapshots.fetch();
    snapshots.add_to(run);
}

// The thread ends with the turn, so that it leaves the GPU to the other processes.
void two_threads(Run &run)
{
    Snapshots snapshots;
    std::atomic<bool> fetching{false}, solved{false};
    std::thread viewer([&] {
        CHECK(cudaSetDevice(0));
        while (!solved) {
            snapshots.fetch();
            fetching = true;
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    while (!fetching)
        std::this_thread::yield();
    solve(run);
    solved = true;
    viewer.join();
    snapshots.add_to(run);
}

} // namespace

std::vector<Loop> solver_loops()
{
    return {{"solver-pinned", one_thread}, {"solver-threads", two_threads}};
}
