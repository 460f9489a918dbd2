// A program with one modest upload, which could never repay the setting up of staging. It prints
// the checksum.
//
// Usage: bench_lone_copy pageable|pinned
#include "content.cuh"

int main(int argc, char **argv)
{
    constexpr size_t bytes = 8 * MiB;
    bool pin = argc == 2 && strcmp(argv[1], "pinned") == 0;
    DeviceBuffer device(bytes);
    device.fill(bytes, ~Word{0});
    Word *host = with_content(pin ? new_pinned(bytes) : new_pageable(bytes), bytes);
    CHECK(cudaMemcpy(device.words, host, bytes, cudaMemcpyHostToDevice));
    printf("%llx\n", device.checksum(bytes));
}
