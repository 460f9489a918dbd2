// Calls whose stacks only the real toolkit can make: the static runtime, launch stubs and Thrust.
// The suite finds each line by the comment at its end.
#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>

__constant__ int step;

namespace solver
{
template <typename T> __global__ void advance(T *value)
{
    *value += step;
}
} // namespace solver

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        std::printf("%s\n", cudaGetErrorName(error));
}

static inline void send(int value)
{
    check(cudaMemcpyToSymbol(step, &value, sizeof value)); // @symbol
}

int main()
{
    int *value = nullptr;
    cudaStream_t blocking, loose;
    check(cudaMalloc(&value, sizeof *value));
    check(cudaStreamCreate(&blocking));
    check(cudaStreamCreateWithFlags(&loose, cudaStreamNonBlocking));
    for (int i = 0; i < 5; i++) {
        send(i);
        solver::advance<<<1, 1, 0, blocking>>>(value);
        solver::advance<<<1, 1>>>(value); // @launch
    }
    check(cudaDeviceSynchronize());

    check(cudaMemset(value, 0, sizeof *value)); // @write
    solver::advance<<<1, 1, 0, loose>>>(value); // @use
    check(cudaDeviceSynchronize());

    thrust::device_vector<int> ones(1000, 1);
    int sum = thrust::reduce(ones.begin(), ones.end()); // @reduce
    std::printf("%d\n", sum);
}
