// Runs loops on request.
//
// Request: LOOP legacy|twin|cold ITERATIONS [SETTLING], where cold is legacy with no warm-up.
// SETTLING more iterations come first, unless the last request was for the same loop.
// Reply: microseconds an iteration.
#include "loops.cuh"

static Run run_once(const Loop &loop, bool twin, unsigned iterations)
{
    Run run{twin, iterations};
    loop.run(run);
    CHECK(cudaDeviceSynchronize());
    return run;
}

void serve_loops(std::initializer_list<std::vector<Loop>> lists)
{
    std::vector<Loop> loops;
    for (const std::vector<Loop> &list : lists)
        loops.insert(loops.end(), list.begin(), list.end());
    // Keeps a page of device memory mapped, which the driver would otherwise redo in every turn.
    Words resident;
    const Loop *last = nullptr;
    serve_ready();
    for (request asked; serve_next(&asked);) {
        const Loop &loop = find_named(loops, asked.row);
        bool twin = strcmp(asked.variant, "twin") == 0;
        unsigned iterations = asked.numbers[0];
        if (asked.numbers[1] && &loop != last)
            run_once(loop, twin, asked.numbers[1]);
        last = &loop;
        if (strcmp(asked.variant, "cold") != 0)
            run_once(loop, twin, iterations / 16 + 1);
        Run run = run_once(loop, twin, iterations);
        serve_reply(run.checksum, run.elapsed_us / iterations);
    }
}
