// The ways to reset a 4-byte flag before a kernel. Behind an empty kernel the host is the
// bottleneck; behind a long one, the GPU is.
//
// Request: ROW WAY ITERATIONS KERNEL_US. Reply: microseconds an iteration.
#include "protocol/check.h"
#include "protocol/graph.cuh"
#include "protocol/spin.cuh"

#include <cuda.h>
#include <dlfcn.h>

#include <optional>

namespace
{

constexpr size_t graph_iterations = 100;
const unsigned zero = 0;
unsigned *flag;
decltype(&cuStreamWriteValue32) write_value;

// Counts the resets that did not come between two of these kernels, so a wrong way cannot win.
__device__ unsigned missed;

__global__ void work(unsigned *flag, unsigned us)
{
    if (atomicExch(flag, 1) != 0)
        missed++;
    device_spin(us);
}

__global__ void reset(unsigned *flag)
{
    *flag = 0;
}

__global__ void reset_as_dependent(unsigned *flag)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    *flag = 0;
#endif
}

cudaError_t by_kernel(cudaStream_t stream)
{
    reset<<<1, 1, 0, stream>>>(flag);
    return cudaSuccess;
}

cudaError_t by_stream_write(cudaStream_t stream)
{
    CUresult result = write_value(stream, reinterpret_cast<CUdeviceptr>(flag), 0, 0);
    return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorNotSupported;
}

cudaError_t by_dependent_launch(cudaStream_t stream)
{
    cudaLaunchAttribute dependent = {};
    dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    dependent.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {dim3(1), dim3(1), 0, stream, &dependent, 1};
    return cudaLaunchKernelEx(&config, reset_as_dependent, flag);
}

struct Way {
    const char *name;
    cudaError_t (*reset)(cudaStream_t);
    bool in_graph = false;
};

const Way ways[] = {
    {"copy", [](auto) { return cudaMemcpy(flag, &zero, sizeof zero, cudaMemcpyHostToDevice); }},
    {"memset", [](auto) { return cudaMemset(flag, 0, sizeof *flag); }},
    {"copy-async",
     [](auto s) { return cudaMemcpyAsync(flag, &zero, sizeof zero, cudaMemcpyHostToDevice, s); }},
    {"stream-write", by_stream_write},
    {"kernel", by_kernel},
    {"dependent", by_dependent_launch},
    {"graph-memset", [](auto s) { return cudaMemsetAsync(flag, 0, sizeof *flag, s); }, true},
    {"graph-kernel", by_kernel, true},
};

void submit(const Way &way, size_t iterations, unsigned kernel_us, cudaStream_t stream)
{
    for (size_t i = 0; i < iterations; i++) {
        CHECK(way.reset(stream));
        work<<<1, 1, 0, stream>>>(flag, kernel_us);
    }
}

double time_iteration(const Way &way, size_t iterations, unsigned kernel_us)
{
    size_t replays = way.in_graph ? iterations / graph_iterations : 0;
    std::optional<Graph> graph;
    if (replays)
        graph.emplace([&](cudaStream_t s) { submit(way, graph_iterations, kernel_us, s); });
    double start = now_us();
    for (size_t i = 0; i < replays; i++)
        graph->launch();
    submit(way, iterations - replays * graph_iterations, kernel_us, nullptr);
    CHECK(cudaDeviceSynchronize());
    double end = now_us();
    unsigned misses;
    CHECK(cudaMemcpyFromSymbol(&misses, missed, sizeof misses));
    if (misses)
        errx(EXIT_FAILURE, "%s: %u resets were out of order", way.name, misses);
    return (end - start) / iterations;
}

} // namespace

int main()
{
    int major = 0;
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    CHECK(cudaMalloc(&flag, sizeof *flag));
    // By name, so that the program links where there is no driver.
    write_value = reinterpret_cast<decltype(write_value)>(
        dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuStreamWriteValue32_v2"));
    serve_ready();
    for (request asked; serve_next(&asked);) {
        const Way &way = find_named(ways, asked.variant);
        if ((way.reset == by_stream_write && !write_value) ||
            (way.reset == by_dependent_launch && major < 9)) {
            serve_skip("not on this GPU");
            continue;
        }
        time_iteration(way, 1, 0); // takes the GPU over from the last process
        serve_reply(0, time_iteration(way, asked.numbers[0], asked.numbers[1]));
    }
}
