/* The demo's kernel: step_gpu.cu runs it on a GPU, step_simulated.c on the simulated driver. */
#ifndef DEMO_STEP_H
#define DEMO_STEP_H

#include <cuda_runtime_api.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    CELLS = 256
};

struct device_data {
    unsigned *cells, *temporary, *gain, *offset, *total;
};

extern const bool step_is_simulated;

/* What nvcc's generated code does before main. */
void step_register(void);

cudaError_t step_launch(struct device_data data);

/* Advances one cell, and returns what it adds to the total. */
static inline __host__ __device__ unsigned step_cell(const struct device_data *data, unsigned cell,
                                                     unsigned sweeps)
{
    unsigned value = data->cells[cell] + cell;
    for (unsigned i = 0; i < sweeps; i++)
        value = (value ^ value >> 9) * *data->gain + *data->offset;
    data->temporary[cell] = data->cells[cell];
    data->cells[cell] = value;
    return value - data->temporary[cell];
}

#ifdef __cplusplus
}
#endif

#endif
