/* The demo's program, written the way much CUDA code is: each step sends its coefficients with
 * blocking copies, clears an accumulator, and allocates a temporary. It does not use asyncfill. */
#include "../check.h"
#include "step.h"

#include <string.h>
#include <time.h>

enum {
    STEPS = 5000
};

static struct device_data data;

static void advance(unsigned step)
{
    unsigned gain = 2 * step + 1;
    unsigned offset = step ^ 0x5555;
    CHECK(cudaMemcpy(data.gain, &gain, sizeof gain, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(data.offset, &offset, sizeof offset, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(data.total, 0, sizeof *data.total));
    CHECK(cudaMalloc((void **)&data.temporary, CELLS * sizeof *data.temporary));
    CHECK(step_launch(data));
    CHECK(cudaFree(data.temporary));
}

static unsigned checksum(void)
{
    static unsigned cells[CELLS];
    unsigned sum = 0;
    CHECK(cudaMemcpy(cells, data.cells, sizeof cells, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(&sum, data.total, sizeof sum, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < CELLS; i++)
        sum = sum * 31 + cells[i];
    return sum;
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    step_register();
    require_gpu();
    if (argc > 1 && strcmp(argv[1], "--probe") == 0)
        return 0;
    CHECK(cudaMalloc((void **)&data.cells, CELLS * sizeof *data.cells));
    CHECK(cudaMalloc((void **)&data.gain, sizeof *data.gain));
    CHECK(cudaMalloc((void **)&data.offset, sizeof *data.offset));
    CHECK(cudaMalloc((void **)&data.total, sizeof *data.total));
    CHECK(cudaMemset(data.cells, 0, CELLS * sizeof *data.cells));
    advance(0); /* loads the kernel, which is not what is being timed */

    double began = now_ms();
    for (unsigned step = 1; step <= STEPS; step++)
        advance(step);
    unsigned sum = checksum();
    printf("checksum %08x\n", sum);
    if (!step_is_simulated)
        printf("%d steps in %.1f ms\n", STEPS, now_ms() - began);
    return 0;
}
