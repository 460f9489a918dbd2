// What the native programs share: inputs, results, and a turn for each request.
#pragma once

#include "protocol/check.h"

#include <vector>

using Results = std::vector<float>;

// Values in [0, 1) that never repeat from call to call, so that a stale buffer changes a result.
inline std::vector<float> fresh_values(size_t count)
{
    static uint32_t state = 1;
    std::vector<float> values(count);
    for (float &value : values) {
        state = state * 1664525 + 1013904223;
        value = static_cast<float>(state >> 8) / (1 << 24);
    }
    return values;
}

template <typename T> void upload(void *device, const std::vector<T> &host)
{
    CHECK(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
}

template <typename T> T *on_device(const std::vector<T> &host)
{
    T *device;
    CHECK(cudaMalloc(&device, host.size() * sizeof(T)));
    upload(device, host);
    return device;
}

inline void collect(Results &results, const void *device, size_t count)
{
    results.resize(results.size() + count);
    CHECK(cudaMemcpy(&results[results.size() - count], device, count * sizeof(float),
                     cudaMemcpyDeviceToHost));
}

// FNV-1a.
inline unsigned long long digest(const Results &results)
{
    auto bytes = reinterpret_cast<const unsigned char *>(results.data());
    unsigned long long hash = 14695981039346656037ULL;
    for (size_t i = 0; i < results.size() * sizeof(float); i++)
        hash = (hash ^ bytes[i]) * 1099511628211ULL;
    return hash;
}

// A turn must end in a read-back, so that its time holds all of its GPU work. The reply is in
// microseconds a step.
template <typename Turn> int serve(int steps, Turn turn)
{
    turn();
    serve_ready();
    for (request asked; serve_next(&asked);) {
        double start = now_us();
        Results results = turn();
        double took = now_us() - start;
        serve_reply(digest(results), took / steps);
    }
    CHECK(cudaDeviceSynchronize());
    return EXIT_SUCCESS;
}
