// Typed fills beside what a program could do without them. The argument is the arena's size in MiB.
//
// Reply: microseconds a call until the device has finished, those of them on the host, and GB/s.
#include "fills.h"

#include <asyncfill/asyncfill.h>

#include <algorithm>
#include <map>
#include <string>

char *arena;
size_t arena_size;
cudaStream_t stream;

namespace
{

constexpr double TURN_US = 1500;
// Few enough that the driver's queue never fills and holds the host.
constexpr int CALLS_MAX = 100;

const struct {
    const char *name;
    Work (*make)(const request &);
} kinds[] = {
    {"line", line_work}, {"batch", batch_work}, {"box", box_work}, {"upload", upload_work}};

struct Timing {
    double total, host;
};

// On the host's clock: events would miss what a blocking call does before it reaches the device.
Timing time_calls(const Call &call, int count)
{
    double begin = now_us();
    for (int i = 0; i < count; i++)
        call();
    double submitted = now_us();
    CHECK(cudaDeviceSynchronize());
    double end = now_us();
    CHECK(cudaGetLastError());
    return {(end - begin) / count, (submitted - begin) / count};
}

// Checks each kind of call once, and chooses how many of it make a turn.
const Work &work_for(const request &asked)
{
    static std::map<std::string, Work> known;
    std::string key = std::string(asked.row) + ' ' + asked.variant;
    for (size_t number : asked.numbers)
        key += ' ' + std::to_string(number);
    if (known.count(key))
        return known[key];
    Work &work = known[key] = find_named(kinds, asked.row).make(asked);
    if (work.call) {
        time_calls(work.call, 1); // a first use may load a module
        work.count = std::clamp(int(TURN_US / time_calls(work.call, 1).total), 1, CALLS_MAX);
    }
    return work;
}

void answer(const Work &work)
{
    // Takes the GPU over from the last process. A long call is not made twice for that.
    time_calls(
        work.count > 1 ? work.call : [] { CHECK(cudaMemsetAsync(arena, 0, 1, stream)); }, 1);
    Timing timing = time_calls(work.call, work.count);
    printf("@ 0 %.4f %.4f %.4f\n", timing.total, timing.host, work.bytes / timing.total / 1e3);
}

} // namespace

void check_fill(int status)
{
    if (status != 0)
        errx(EXIT_FAILURE, "%s", asyncfill_error_get());
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: bench_fills MIB");
    size_t available = 0, total = 0;
    CHECK(cudaMemGetInfo(&available, &total));
    arena_size = std::min(size_t(strtoul(argv[1], nullptr, 10)) << 20, available / 10 * 9);
    CHECK(cudaMalloc(&arena, arena_size));
    CHECK(cudaStreamCreate(&stream));
    serve_ready();
    for (request asked; serve_next(&asked);) {
        const Work &work = work_for(asked);
        work.call ? answer(work) : serve_skip("too large for this GPU");
    }
}
