// Host memory: pinned for one round, and copied by the driver.
#include "allocations.cuh"

constexpr unsigned page_words = 1024;
constexpr size_t page_bytes = page_words * sizeof(unsigned);

static void pinned_staging(Run &run)
{
    Words sum, results(page_words);
    unsigned *staging = nullptr;
    if (run.twin)
        CHECK(cudaMallocHost(&staging, page_bytes));
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        touch_ends<<<1, 1>>>(sum, results, page_words, 0);
        if (!run.twin)
            CHECK(cudaMallocHost(&staging, page_bytes));
        CHECK(cudaMemcpy(staging, results, page_bytes, cudaMemcpyDeviceToHost));
        run.add(staging[0]);
        run.add(staging[page_words - 1]);
        if (!run.twin)
            CHECK(cudaFreeHost(staging));
    }
    run.stop(sum);
    if (run.twin)
        CHECK(cudaFreeHost(staging));
}

// The driver waits for the kernel before it copies, so the host's work cannot overlap it.
static void host_to_host(Run &run)
{
    constexpr unsigned each_us = 100;
    Words sum, input;
    std::vector<unsigned> source(page_words), target(page_words);
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        fold<<<1, 1>>>(sum, input, each_us);
        source.front() = i + 1;
        source.back() = ~i;
        if (run.twin)
            memcpy(target.data(), source.data(), page_bytes);
        else
            CHECK(cudaMemcpy(target.data(), source.data(), page_bytes, cudaMemcpyDefault));
        run.add(target.front());
        run.add(target.back());
        host_spin(each_us);
    }
    run.stop(sum);
}

std::vector<Loop> host_loops()
{
    return {{"pinned-staging", pinned_staging}, {"host-to-host", host_to_host}};
}
