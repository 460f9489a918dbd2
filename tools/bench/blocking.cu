// Measures which CUDA calls hold the host and which are barriers between blocking streams.
//
// A long kernel runs in one stream while the call is made. The call holds the host if that kernel
// has ended when it returns. It is a barrier if a kernel launched next, in a second blocking
// stream, starts only after the first has ended.
#include "protocol/check.h"
#include "protocol/spin.cuh"

#include <cstdio>
#include <functional>
#include <vector>

namespace
{

constexpr unsigned long_kernel_us = 10000;
constexpr size_t KiB = 1 << 10, MiB = 1 << 20, large = 16 * MiB;
constexpr int trials = 3;

__device__ unsigned symbol;
__device__ unsigned long long first_ended, second_started;

__global__ void first(unsigned us)
{
    device_spin(us);
    first_ended = device_ns();
}

__global__ void second()
{
    second_started = device_ns();
}

__global__ void nothing()
{
}

char *device, *pinned, *managed, *pageable;
void *block;
cudaStream_t busy_blocking, busy_non_blocking, other, own;
cudaEvent_t event;

struct Call {
    const char *name;
    std::function<cudaError_t()> make;
    std::function<cudaError_t()> before = [] { return cudaSuccess; };
    std::function<cudaError_t()> after = [] { return cudaSuccess; };
};

struct Outcome {
    int held = 0, ordered = 0;
};

void try_once(const Call &call, cudaStream_t busy, unsigned kernel_us, Outcome &outcome)
{
    CHECK(call.before());
    CHECK(cudaDeviceSynchronize());
    first<<<1, 1, 0, busy>>>(kernel_us);
    CHECK(call.make());
    outcome.held += cudaStreamQuery(busy) == cudaSuccess;
    second<<<1, 1, 0, other>>>();
    CHECK(cudaDeviceSynchronize());
    unsigned long long ended, started;
    CHECK(cudaMemcpyFromSymbol(&ended, first_ended, sizeof ended));
    CHECK(cudaMemcpyFromSymbol(&started, second_started, sizeof started));
    outcome.ordered += started >= ended;
    CHECK(call.after());
}

Outcome measure(const Call &call, cudaStream_t busy)
{
    Outcome warm_up, outcome;
    try_once(call, busy, 0, warm_up); // a first use may load a module, which waits
    for (int i = 0; i < trials; i++)
        try_once(call, busy, long_kernel_us, outcome);
    return outcome;
}

const char *answer(int count)
{
    return count == trials ? "yes" : count == 0 ? "no" : "sometimes";
}

Call copy(const char *name, void *to, const void *from, size_t bytes)
{
    return {name, [=] { return cudaMemcpy(to, from, bytes, cudaMemcpyDefault); }};
}

Call copy_async(const char *name, void *to, const void *from, size_t bytes, cudaStream_t stream)
{
    return {name, [=] { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream); }};
}

std::vector<Call> calls()
{
    auto none = [] { return cudaSuccess; };
    auto allocate = [] { return cudaMalloc(&block, large); };
    auto release = [] { return cudaFree(block); };
    auto pin = [] { return cudaMallocHost(&block, MiB); };
    auto unpin = [] { return cudaFreeHost(block); };
    return {
        {"no call (the control)", none},
        {"kernel launch, default stream", [] { return nothing<<<1, 1>>>(), cudaSuccess; }},
        {"`cudaMemset`, device memory", [] { return cudaMemset(device, 0, 4); }},
        {"`cudaMemset2D`, device memory", [] { return cudaMemset2D(device, 512, 0, 64, 64); }},
        {"`cudaMemset`, pinned memory", [] { return cudaMemset(pinned, 0, 4); }},
        {"`cudaMemset`, managed memory", [] { return cudaMemset(managed, 0, 4); }},
        {"`cudaMemsetAsync`, default stream", [] { return cudaMemsetAsync(device, 0, 4); }},
        {"`cudaMemsetAsync`, own stream", [] { return cudaMemsetAsync(device, 0, 4, own); }},
        copy("`cudaMemcpy`, 4 B from pageable", device, pageable, 4),
        copy("`cudaMemcpy`, 4 B from pinned", device, pinned, 4),
        copy("`cudaMemcpy`, 4 B to pageable", pageable, device, 4),
        copy("`cudaMemcpy`, device to device", device, device + MiB, 4),
        {"`cudaMemcpyToSymbol`, 4 B", [] { return cudaMemcpyToSymbol(symbol, pageable, 4); }},
        copy_async("`cudaMemcpyAsync`, default stream, 64 KiB from pageable", device, pageable,
                   64 * KiB, 0),
        copy_async("`cudaMemcpyAsync`, default stream, 1 MiB from pageable", device, pageable, MiB,
                   0),
        copy_async("`cudaMemcpyAsync`, default stream, 16 MiB from pageable", device, pageable,
                   large, 0),
        copy_async("`cudaMemcpyAsync`, default stream, 4 B to pageable", pageable, device, 4, 0),
        copy_async("`cudaMemcpyAsync`, default stream, 4 B to pinned", pinned, device, 4, 0),
        copy_async("`cudaMemcpyAsync`, own stream, 4 B from pinned", device, pinned, 4, own),
        {"`cudaEventRecord`, default stream", [] { return cudaEventRecord(event); }},
        {"`cudaMalloc`", allocate, none, release},
        {"`cudaFree`", release, allocate},
        {"`cudaMallocHost`", pin, none, unpin},
        {"`cudaFreeHost`", unpin, pin},
        {"`cudaStreamSynchronize`, default stream", [] { return cudaStreamSynchronize(0); }},
        {"`cudaDeviceSynchronize`", cudaDeviceSynchronize},
    };
}

} // namespace

int main()
{
    std::vector<char> host(large);
    pageable = host.data();
    CHECK(cudaMalloc(&device, large));
    CHECK(cudaMallocHost(&pinned, KiB));
    CHECK(cudaMallocManaged(&managed, KiB));
    CHECK(cudaStreamCreate(&busy_blocking));
    CHECK(cudaStreamCreateWithFlags(&busy_non_blocking, cudaStreamNonBlocking));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaStreamCreate(&own));
    CHECK(cudaEventCreate(&event));

    cudaDeviceProp card;
    int driver = 0;
    CHECK(cudaGetDeviceProperties(&card, 0));
    CHECK(cudaDriverGetVersion(&driver));
    std::printf("%s, driver for CUDA %d.%d.\n\n", card.name, driver / 1000, driver % 1000 / 10);
    std::puts("| Call | Host waits for blocking streams | Host waits for non-blocking streams "
              "| Barrier between blocking streams |\n|---|---|---|---|");
    for (const Call &call : calls()) {
        Outcome blocking = measure(call, busy_blocking);
        Outcome non_blocking = measure(call, busy_non_blocking);
        std::printf("| %s | %s | %s | %s |\n", call.name, answer(blocking.held),
                    answer(non_blocking.held), answer(blocking.ordered));
    }
}
