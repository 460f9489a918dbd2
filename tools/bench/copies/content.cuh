// What is copied, and its checksum on either side. No word repeats, or the library could make a
// fill of an upload. A checksum covers every word and its place.
#pragma once

#include "protocol/check.h"

using Word = unsigned long long;

constexpr size_t MiB = 1 << 20;

__host__ __device__ inline Word content(size_t index)
{
    Word mixed = (index + 1) * 0x9e3779b97f4a7c15;
    return mixed ^ mixed >> 29;
}

__host__ __device__ inline Word weighted(Word word, size_t index)
{
    return word * (2 * index + 1);
}

inline Word *with_content(Word *host, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof *host; i++)
        host[i] = content(i);
    return host;
}

inline Word *new_pageable(size_t bytes)
{
    auto host = static_cast<Word *>(malloc(bytes));
    if (!host)
        err(EXIT_FAILURE, "malloc");
    return host;
}

inline Word *new_pinned(size_t bytes)
{
    Word *host;
    CHECK(cudaMallocHost(&host, bytes));
    return host;
}

// Of a download of salted content. It leaves the plain content, for the next upload to send.
inline Word host_checksum(Word *host, size_t bytes, Word salt)
{
    Word sum = 0;
    for (size_t i = 0; i < bytes / sizeof *host; i++) {
        sum += weighted(host[i] ^ salt, i);
        host[i] = content(i);
    }
    return sum;
}

static __global__ void write_salted(Word *words, size_t count, Word salt, Word *sum)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        words[i] = content(i) ^ salt;
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *sum = 0;
}

static __global__ void add_weighted(const Word *words, size_t count, Word *sum)
{
    Word part = 0;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        part += weighted(words[i], i);
    atomicAdd(sum, part);
}

// Device memory that is written and checked by kernels, so that no copy but the timed ones is
// large.
class DeviceBuffer
{
  public:
    Word *words;

    explicit DeviceBuffer(size_t bytes)
    {
        CHECK(cudaMalloc(&words, bytes));
        CHECK(cudaMalloc(&sum, sizeof *sum));
    }
    DeviceBuffer(const DeviceBuffer &) = delete;

    // It has finished on return.
    void fill(size_t bytes, Word salt)
    {
        write_salted<<<blocks, threads>>>(words, bytes / sizeof *words, salt, sum);
        CHECK(cudaGetLastError());
        read_sum();
    }
    // Once after each fill.
    Word checksum(size_t bytes)
    {
        add_weighted<<<blocks, threads>>>(words, bytes / sizeof *words, sum);
        CHECK(cudaGetLastError());
        return read_sum();
    }

  private:
    static constexpr unsigned blocks = 256, threads = 256;
    Word *sum;

    Word read_sum()
    {
        Word value = 0;
        CHECK(cudaMemcpy(&value, sum, sizeof value, cudaMemcpyDeviceToHost));
        return value;
    }
};
