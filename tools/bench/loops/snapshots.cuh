// Pinned memory and a second thread, for a loop to run beside.
#pragma once

#include "loops.cuh"

#include <atomic>
#include <chrono>
#include <thread>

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

// Runs a loop while a second thread fetches a snapshot every millisecond. The thread ends with the
// turn, so that it leaves the GPU to the other processes.
template <void (*loop)(Run &)> void beside_viewer(Run &run)
{
    Snapshots snapshots;
    std::atomic<bool> fetching{false}, done{false};
    std::thread viewer([&] {
        CHECK(cudaSetDevice(0));
        while (!done) {
            snapshots.fetch();
            fetching = true;
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    while (!fetching)
        std::this_thread::yield();
    loop(run);
    done = true;
    viewer.join();
    snapshots.add_to(run);
}
