// The ways to copy. Each stays within `bytes` of both buffers, and has ended when it returns.
#pragma once

#include "content.cuh"

struct Copy {
    Word *host, *device;
    size_t bytes;
    cudaStream_t stream;
};

// An upload from pageable memory may return once its last part is staged.
inline void up(const Copy &copy)
{
    CHECK(cudaMemcpy(copy.device, copy.host, copy.bytes, cudaMemcpyHostToDevice));
    CHECK(cudaStreamSynchronize(0));
}

inline void down(const Copy &copy)
{
    CHECK(cudaMemcpy(copy.host, copy.device, copy.bytes, cudaMemcpyDeviceToHost));
}

inline void up_async(const Copy &copy)
{
    CHECK(cudaMemcpyAsync(copy.device, copy.host, copy.bytes, cudaMemcpyHostToDevice, copy.stream));
    CHECK(cudaStreamSynchronize(copy.stream));
}

inline void down_async(const Copy &copy)
{
    CHECK(cudaMemcpyAsync(copy.host, copy.device, copy.bytes, cudaMemcpyDeviceToHost, copy.stream));
    CHECK(cudaStreamSynchronize(copy.stream));
}

// Moves 15/16 of the bytes, with gaps on both sides.
inline void up_2d(const Copy &copy)
{
    constexpr size_t width = 15360, device_pitch = 15872, host_pitch = 16384;
    CHECK(cudaMemcpy2D(copy.device, device_pitch, copy.host, host_pitch, width,
                       copy.bytes / host_pitch, cudaMemcpyHostToDevice));
    CHECK(cudaStreamSynchronize(0));
}

// Moves 15/16 of each row, and of each slice's rows, so that it is no 2D copy in disguise.
inline void up_3d(const Copy &copy)
{
    constexpr size_t width = 3840, pitch = 4096, height = 240, slice_rows = 256;
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(copy.host, pitch, width, slice_rows);
    box.dstPtr = make_cudaPitchedPtr(copy.device, pitch, width, slice_rows);
    box.extent = make_cudaExtent(width, height, copy.bytes / (pitch * slice_rows));
    box.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&box));
    CHECK(cudaStreamSynchronize(0));
}

struct Shape {
    const char *name;
    void (*run)(const Copy &);
    bool uploads;
    bool fresh = false; // pageable memory is freed and allocated again for each copy
};

inline const Shape shapes[] = {
    {"up", up, true},
    {"down", down, false},
    {"down-fresh", down, false, true},
    {"up-async", up_async, true},
    {"down-async", down_async, false},
    {"up-2d", up_2d, true},
    {"up-3d", up_3d, true},
};
