// Thrust algorithms, which allocate and free a temporary in each call.
#include "allocations.cuh"
#include "loops/lanes.cuh"

#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <optional>

namespace
{

// The twins' allocator. These algorithms hold one temporary at a time, so one block does.
class Workspace
{
  public:
    using value_type = char;

    char *allocate(std::ptrdiff_t bytes)
    {
        if (static_cast<size_t>(bytes) > words * sizeof(unsigned))
            errx(EXIT_FAILURE, "a temporary of %td bytes does not fit", bytes);
        return reinterpret_cast<char *>(static_cast<unsigned *>(block));
    }
    void deallocate(char *, size_t)
    {
    }

  private:
    static constexpr size_t words = 1 << 18;
    Words block{words};
};

void small_sort(Run &run)
{
    constexpr unsigned count = 10000;
    Words sum, block(count);
    unsigned *keys = block;
    std::optional<Workspace> workspace;
    if (run.twin)
        workspace.emplace();
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        shuffle(keys, count, i);
        if (workspace)
            thrust::sort(thrust::cuda::par(*workspace), keys, keys + count);
        else
            thrust::sort(thrust::cuda::par, keys, keys + count);
        touch_ends<<<1, 1>>>(sum, keys, count, 0);
    }
    run.stop(sum);
}

// What one thread works on.
struct Scanner : Lane {
    static constexpr unsigned count = 1 << 18;
    Words block{count};
    std::optional<Workspace> workspace;

    void scan()
    {
        unsigned *data = block, *end = data + count;
        if (workspace)
            thrust::inclusive_scan(thrust::cuda::par(*workspace).on(stream), data, end, data);
        else
            thrust::inclusive_scan(thrust::cuda::par.on(stream), data, end, data);
        touch_ends<<<1, 1, 0, stream>>>(sum, data, count, 0);
    }
};

void threaded_scans(Run &run)
{
    constexpr unsigned thread_count = 4;
    Scanner scanners[thread_count];
    for (unsigned k = 0; k < thread_count; k++) {
        shuffle(scanners[k].block, Scanner::count, k);
        if (run.twin)
            scanners[k].workspace.emplace();
    }
    start_in_threads(run, thread_count, Cores::INHERITED, [&](unsigned k) {
        for (unsigned i = 0; i < run.iterations; i++)
            scanners[k].scan();
    });
    finish(run, scanners);
}

} // namespace

std::vector<Loop> algorithm_loops()
{
    return {{"thrust-sort", small_sort}, {"thrust-threads", threaded_scans}};
}
