// A solver's step, in a program that also has a pinned buffer for snapshots.
#include "allocations.cuh"
#include "loops/snapshots.cuh"

namespace
{

__global__ void sweep(unsigned *residual, volatile unsigned *scratch, unsigned words,
                      const volatile unsigned *parameters)
{
    unsigned value = parameters[0] + scratch[0] + 3 * scratch[words - 1];
    device_spin(15);
    value += 5 * parameters[0] + 1;
    scratch[0] = value;
    scratch[words - 1] = ~value;
    *residual = *residual * 31 + value;
}

void solve(Run &run)
{
    constexpr unsigned parameter_count = 16, sweeps = 3;
    Words residual, parameters(parameter_count);
    Scratch scratch(run.twin);
    run.start();
    for (unsigned i = 0; i < run.iterations; i++) {
        unsigned values[parameter_count] = {i + 1, 2, 3}, seen = 0;
        CHECK(cudaMemcpy(parameters, values, sizeof values, cudaMemcpyHostToDevice));
        scratch.acquire();
        CHECK(cudaMemset(scratch.data, 0, scratch.words * sizeof *scratch.data));
        for (unsigned k = 0; k < sweeps; k++)
            sweep<<<1, 1>>>(residual, scratch.data, scratch.words, parameters);
        scratch.release();
        CHECK(cudaMemcpy(&seen, residual, sizeof seen, cudaMemcpyDeviceToHost));
        run.add(seen);
    }
    run.stop(residual);
}

void one_thread(Run &run)
{
    Snapshots snapshots;
    snapshots.fetch();
    solve(run);
    snapshots.fetch();
    snapshots.add_to(run);
}

} // namespace

std::vector<Loop> solver_loops()
{
    return {{"solver-pinned", one_thread}, {"solver-threads", beside_viewer<solve>}};
}
