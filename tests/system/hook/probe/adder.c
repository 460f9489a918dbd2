#include "probe.h"

static __typeof__(sim_memory) *memory;

static enum sim_step add(struct sim_launch *launch)
{
    int *total = memory(SIM_PARAMETER(launch, 0, uint64_t), sizeof *total);
    *total += *(int *)memory(SIM_PARAMETER(launch, 1, uint64_t), sizeof *total);
    return SIM_DONE;
}

struct adder adder_start(void)
{
    struct adder adder;
    CUcontext context;
    CUmodule module;
    if (!cuda.init)
        cuda_bind();
    memory = CONTROL(sim_memory);
    CONTROL(sim_register_kernel)(&(struct sim_kernel){"add", add, {8, 8}});
    must(cuda.init(0));
    must(cuda.init(0)); /* as a second library would; its stub has been aimed by now */
    must(cuda.retain(&context, 0));
    must(cuda.set_context(context));
    must(cuda.load(&module, "image"));
    must(cuda.function(&adder.kernel, module, "add"));
    must(cuda.allocate(&adder.input, sizeof(int)));
    must(cuda.allocate(&adder.total, sizeof(int)));
    return adder;
}

void adder_launch(const struct adder *adder, CUstream stream)
{
    void *parameters[] = {(void *)&adder->total, (void *)&adder->input};
    must(cuda.launch(adder->kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
}

void adder_upload(const struct adder *adder, int value)
{
    must(cuda.upload(adder->input, &value, sizeof value));
}

int adder_total(const struct adder *adder)
{
    int total = -1;
    must(cuda.download(&total, adder->total, sizeof total));
    return total;
}

void adder_loop(const struct adder *adder)
{
    int first = adder_total(adder);
    uint64_t waits = CONTROL(sim_count)(SIM_HOST_WAITS);
    for (int step = 1; step <= LOOP_STEPS; step++) {
        adder_upload(adder, step);
        adder_launch(adder, NULL);
    }
    fact("waits", (long long)(CONTROL(sim_count)(SIM_HOST_WAITS) - waits));
    fact("total", adder_total(adder) - first);
}

void adder_get_ahead(const struct adder *adder)
{
    /* A first upload may be spent on the library's own start-up. */
    adder_upload(adder, 1);
    adder_total(adder);
    for (int i = 0; i < KERNELS_AHEAD; i++)
        adder_launch(adder, NULL);
    adder_upload(adder, 2);
    fact("queued", (long long)CONTROL(sim_count)(SIM_UNFINISHED));
}

void case_loop(void)
{
    struct adder adder = adder_start();
    adder_loop(&adder);
}
