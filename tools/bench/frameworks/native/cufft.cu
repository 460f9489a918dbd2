// Transforms of uploaded signals, zero-padded in a temporary.
#include "turns.cuh"

#include <cufft.h>

constexpr int length = 4096, batch = 16, samples = 2048, steps = 60;

int main()
{
    cufftHandle plan;
    CHECK(cufftPlan1d(&plan, length, CUFFT_C2C, batch));
    return serve(steps, [=] {
        constexpr size_t bytes = length * batch * sizeof(cufftComplex);
        Results results;
        for (int step = 0; step < steps; step++) {
            cufftComplex *signals;
            CHECK(cudaMalloc(&signals, bytes));
            CHECK(cudaMemset(signals, 0, bytes));
            cufftComplex *signal = signals + step % batch * length;
            upload(signal, fresh_values(samples));
            CHECK(cufftExecC2C(plan, signals, signals, CUFFT_FORWARD));
            collect(results, signal + step, 16);
            CHECK(cudaFree(signals));
        }
        return results;
    });
}
