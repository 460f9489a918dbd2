#include "step.h"

constexpr unsigned sweeps = 1000;

const bool step_is_simulated = false;

static __global__ void step(device_data data)
{
    atomicAdd(data.total, step_cell(&data, threadIdx.x, sweeps));
}

void step_register(void)
{
}

cudaError_t step_launch(device_data data)
{
    step<<<1, CELLS>>>(data);
    return cudaGetLastError();
}
