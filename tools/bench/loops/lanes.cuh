// What loops over several blocking streams share.
#pragma once

#include "loops.cuh"

#include <atomic>
#include <thread>

struct Lane {
    cudaStream_t stream;
    Words sum;

    // The first launch in a stream sets it up, which is not what is being timed.
    Lane()
    {
        CHECK(cudaStreamCreate(&stream));
        fold<<<1, 1, 0, stream>>>(sum, sum, 0);
    }
    ~Lane()
    {
        CHECK(cudaStreamDestroy(stream));
    }
};

// Stops the clock, and adds the sum of each lane.
template <typename Lanes> void finish(Run &run, const Lanes &lanes)
{
    run.stop(lanes[0].sum);
    for (const Lane &lane : lanes) {
        unsigned value = 0;
        CHECK(cudaMemcpy(&value, lane.sum, sizeof value, cudaMemcpyDeviceToHost));
        run.add(value);
    }
}

enum class Cores {
    INHERITED,
    ONE_EACH
};

// Starts the clock once `count` threads are ready, and returns when each has run body(its index).
template <typename Body> void start_in_threads(Run &run, unsigned count, Cores cores, Body body)
{
    std::atomic<unsigned> ready{0};
    std::atomic<bool> go{false};
    std::vector<std::thread> threads;
    for (unsigned k = 0; k < count; k++)
        threads.emplace_back([&, k] {
            if (cores == Cores::ONE_EACH)
                serve_pin_thread(k + 1);
            CHECK(cudaSetDevice(0));
            for (ready++; !go;)
                std::this_thread::yield();
            body(k);
        });
    while (ready < count)
        std::this_thread::yield();
    run.start();
    go = true;
    for (std::thread &thread : threads)
        thread.join();
}
