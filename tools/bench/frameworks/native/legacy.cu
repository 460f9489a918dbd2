// The calls that the library rewrites, for runs beside other tools.
#include "turns.cuh"

constexpr int size = 256, steps = 200;

__global__ void scale(float *scratch, const float *input, float factor)
{
    scratch[threadIdx.x] += factor * input[threadIdx.x];
}

__global__ void accumulate(float *totals, const float *scratch)
{
    totals[threadIdx.x] += scratch[size - 1 - threadIdx.x];
}

int main()
{
    float *input = on_device(fresh_values(size));
    float *totals = on_device(fresh_values(size));
    return serve(steps, [=] {
        Results results;
        for (int step = 0; step < steps; step++) {
            float *scratch;
            CHECK(cudaMalloc(&scratch, size * sizeof *scratch));
            CHECK(cudaMemset(scratch, 0, size * sizeof *scratch));
            upload(input, fresh_values(size));
            scale<<<1, size>>>(scratch, input, step);
            accumulate<<<1, size>>>(totals, scratch);
            if (step % 2)
                collect(results, totals + step, 1);
            CHECK(cudaFree(scratch));
        }
        collect(results, totals, size);
        return results;
    });
}
