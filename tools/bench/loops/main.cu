// Plain CUDA runtime loops, which know nothing of the library.
//
// Request: LOOP legacy|twin|cold ITERATIONS, where cold is legacy with no warm-up.
// Reply: microseconds an iteration.
#include "loops.cuh"

static Run run_once(const Loop &loop, bool twin, unsigned iterations)
{
    Run run{twin, iterations};
    loop.run(run);
    CHECK(cudaDeviceSynchronize());
    return run;
}

int main()
{
    std::vector<Loop> loops = one_stream_loops();
    for (const Loop &loop : many_stream_loops())
        loops.push_back(loop);
    // Keeps a page of device memory mapped, which the driver would otherwise redo in every turn.
    Words resident;
    serve_ready();
    for (request asked; serve_next(&asked);) {
        const Loop &loop = find_named(loops, asked.row);
        bool twin = strcmp(asked.variant, "twin") == 0;
        unsigned iterations = asked.numbers[0];
        if (strcmp(asked.variant, "cold") != 0)
            run_once(loop, twin, iterations / 16 + 1);
        Run run = run_once(loop, twin, iterations);
        serve_reply(run.checksum, run.elapsed_us / iterations);
    }
}
