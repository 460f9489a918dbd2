// Copies between host and device, by a plain runtime program.
//
// Usage: bench_copies MOST_MIB [sync-memops]
// Request: SHAPE pageable|pinned BYTES COPIES. Reply: microseconds a copy.
#include "shapes.cuh"

#include <cuda.h>
#include <dlfcn.h>

namespace
{

// As CUDA-aware MPI does to each buffer that it is handed.
void share_another_buffer()
{
    void *buffer;
    CHECK(cudaMalloc(&buffer, 4 * MiB));
    // By name, so that the program links where there is no driver.
    auto set_attribute = reinterpret_cast<decltype(&cuPointerSetAttribute)>(
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuPointerSetAttribute"));
    if (!set_attribute)
        errx(EXIT_FAILURE, "the driver has no cuPointerSetAttribute");
    unsigned on = 1;
    CHECK(set_attribute(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                        reinterpret_cast<CUdeviceptr>(buffer)));
}

class Copier
{
  public:
    explicit Copier(size_t capacity)
        : capacity(capacity), device(capacity),
          pageable(with_content(new_pageable(capacity), capacity))
    {
        CHECK(cudaStreamCreate(&stream));
    }

    void answer(const Shape &shape, bool pin, size_t bytes, size_t copies)
    {
        if (bytes == 0 || bytes > capacity || copies == 0)
            errx(EXIT_FAILURE, "cannot make %zu copies of %zu bytes", copies, bytes);
        // Only on request, since a process that has pinned memory is treated differently.
        if (pin && !pinned)
            pinned = with_content(new_pinned(capacity), capacity);
        if (!pin)
            warm_up(bytes);
        // The target never starts with what should arrive, so a copy that is lost shows.
        Word salt = shape.uploads ? ~Word{0} : content(requests++);
        device.fill(bytes, salt);
        Copy copy{pin ? pinned : pageable, device.words, bytes, stream};
        double start = now_us();
        for (size_t i = 0; i < copies; i++) {
            if (shape.fresh && !pin) {
                free(fresh);
                copy.host = fresh = new_pageable(bytes);
            }
            shape.run(copy);
        }
        double took = now_us() - start;
        Word sum = shape.uploads ? device.checksum(bytes) : host_checksum(copy.host, bytes, salt);
        serve_reply(sum, took / copies);
    }

  private:
    const size_t capacity;
    DeviceBuffer device;
    Word *pageable, *pinned = nullptr;
    Word *fresh = nullptr; // outlives its round to be checked, so the next round frees it
    cudaStream_t stream;
    size_t requests = 0, warmed_bytes = 0;

    // The library makes its staging only once enough large copies have gone by. A smaller size may
    // not have counted as large, and this comes after the runner has chosen the cores.
    void warm_up(size_t bytes)
    {
        if (bytes < MiB || bytes <= warmed_bytes)
            return;
        for (size_t moved = 0; moved < 512 * MiB; moved += bytes)
            up({pageable, device.words, bytes, stream});
        warmed_bytes = bytes;
    }
};

} // namespace

int main(int argc, char **argv)
{
    bool shares = argc == 3 && strcmp(argv[2], "sync-memops") == 0;
    if (argc != 2 && !shares)
        errx(EXIT_FAILURE, "usage: bench_copies MOST_MIB [sync-memops]");
    Copier copier(strtoul(argv[1], nullptr, 10) * MiB);
    if (shares)
        share_another_buffer();
    serve_ready();
    for (request asked; serve_next(&asked);) {
        bool pin = strcmp(asked.variant, "pinned") == 0;
        copier.answer(find_named(shapes, asked.row), pin, asked.numbers[0], asked.numbers[1]);
    }
}
