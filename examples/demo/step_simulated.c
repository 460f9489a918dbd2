#include "sim/sim.h"
#include "step.h"

const bool step_is_simulated = true;

static unsigned *reach(const unsigned *address, size_t count)
{
    return sim_memory((uintptr_t)address, count * sizeof *address);
}

static enum sim_step step(struct sim_launch *launch)
{
    struct device_data given = SIM_PARAMETER(launch, 0, struct device_data);
    struct device_data data = {reach(given.cells, CELLS), reach(given.temporary, CELLS),
                               reach(given.gain, 1), reach(given.offset, 1), reach(given.total, 1)};
    for (unsigned cell = 0; cell < CELLS; cell++)
        *data.total += step_cell(&data, cell, 1);
    return SIM_DONE;
}

void step_register(void)
{
    sim_runtime_kernel((const void *)step,
                       &(struct sim_kernel){"step", step, {sizeof(struct device_data)}});
}

cudaError_t step_launch(struct device_data data)
{
    return cudaLaunchKernel((const void *)step, (dim3){1, 1, 1}, (dim3){CELLS, 1, 1},
                            (void *[]){&data}, 0, NULL);
}
