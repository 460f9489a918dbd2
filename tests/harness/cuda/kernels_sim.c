/* The test kernels on the simulated driver, which needs no delays: it runs work late anyway. */
#include "harness/cuda/kernels.h"
#include "sim/sim.h"

#include <sched.h>
#include <stdio.h>

static word variable[VARIABLE_WORDS];
static word constant[VARIABLE_WORDS];
static void *managed;

#define BODY(name)                                \
    static bool body_##name(struct kernel_args a, \
                            __attribute__((unused)) const struct sim_launch *launch)
#define WORDS(address, count) \
    ((volatile word *)sim_memory((uint64_t)(address), (count) * sizeof(word)))
#define VARIABLE WORDS(sim_variable("variable"), VARIABLE_WORDS)
#define CONSTANT WORDS(sim_variable("constant"), VARIABLE_WORDS)
#define MANAGED WORDS(sim_variable("managed"), 1)
#define TEXEL(texture) (*WORDS(sim_texture(texture), 1))
#define TENSOR_WORD(map) (*WORDS(SIM_TENSOR_CIPHER(ADDRESS_IN(WORDS(map, 2))), 1))
#define MALLOC(size) sim_malloc(size)
#define SHAPE                                                                      \
    SHAPE_SUM(launch->grid[0], launch->grid[1], launch->grid[2], launch->block[0], \
              launch->shared_bytes)
#define IS_FIRST_BLOCK true
#include "harness/cuda/kernel_bodies.h"

static struct kernel_args gather(const struct sim_launch *launch)
{
    return (struct kernel_args){
        .dst = SIM_PARAMETER(launch, 0, word *),
        .src = SIM_PARAMETER(launch, 1, const word *),
        .value = SIM_PARAMETER(launch, 2, uint64_t),
        .count = SIM_PARAMETER(launch, 4, uint32_t),
    };
}

#define KERNEL(name)                                                                            \
    static enum sim_step spread_##name(struct sim_launch *launch)                               \
    {                                                                                           \
        return body_##name(gather(launch), launch) ? SIM_DONE : SIM_WAITING;                    \
    }                                                                                           \
    static enum sim_step packed_##name(struct sim_launch *launch)                               \
    {                                                                                           \
        return body_##name(SIM_PARAMETER(launch, 0, struct kernel_args), launch) ? SIM_DONE     \
                                                                                 : SIM_WAITING; \
    }
#include "harness/cuda/kernels.def"
#undef KERNEL

static const struct sim_kernel kernels[][2] = {
#define KERNEL(name)                                    \
    {{"spread_" #name, spread_##name, {8, 8, 8, 4, 4}}, \
     {"packed_" #name, packed_##name, {sizeof(struct kernel_args)}}},
#include "harness/cuda/kernels.def"
#undef KERNEL
};

void kernels_register(void)
{
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        for (const struct sim_kernel *form = kernels[kernel]; form < kernels[kernel] + 2; form++)
            (kernel == KERNEL_take_from_heap ? sim_runtime_heap_kernel : sim_runtime_kernel)(form,
                                                                                             form);
    sim_runtime_variable(variable, "variable", sizeof variable);
    sim_runtime_constant(constant, "constant", sizeof constant);
#ifdef WITH_MANAGED_VARIABLE
    sim_runtime_managed(&managed, "managed", sizeof(word));
#endif
}

const void *kernel_stub(enum test_kernel kernel, bool packed)
{
    return &kernels[kernel][packed];
}

const void *symbol_stub(enum test_symbol symbol)
{
    return symbol == SYMBOL_VARIABLE ? variable : constant;
}

word *managed_variable(void)
{
    return managed;
}

bool device_is_simulated(void)
{
    return true;
}

void let_time_pass(void)
{
    sim_progress();
}

uint64_t held_calls(void)
{
    return sim_count(SIM_HOST_WAITS);
}

void await_held_call(uint64_t before)
{
    while (held_calls() == before)
        sched_yield();
}
