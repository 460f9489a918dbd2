#include "context_fixture.h"

enum {
    TIMEOUT_SECONDS = 60
};

struct context_fixture f;

static uint32_t *word(struct sim_launch *launch, size_t index)
{
    return sim_memory(SIM_PARAMETER(launch, index, uint64_t), sizeof(uint32_t));
}

static enum sim_step store_body(struct sim_launch *launch)
{
    *word(launch, 0) = SIM_PARAMETER(launch, 1, uint32_t);
    return SIM_DONE;
}

static enum sim_step move_body(struct sim_launch *launch)
{
    *word(launch, 0) = *word(launch, 1);
    return SIM_DONE;
}

static enum sim_step poll_body(struct sim_launch *launch)
{
    return __atomic_load_n(word(launch, 0), __ATOMIC_ACQUIRE) ? SIM_DONE : SIM_WAITING;
}

static enum sim_step take_body(struct sim_launch *launch)
{
    *(uint64_t *)sim_memory(SIM_PARAMETER(launch, 0, uint64_t), sizeof(uint64_t)) =
        sim_malloc(sizeof(uint32_t));
    return SIM_DONE;
}

static enum sim_step describe_body(struct sim_launch *launch)
{
    struct description *to = sim_memory(SIM_PARAMETER(launch, 0, uint64_t), sizeof *to);
    *to = (struct description){launch->grid[0], launch->block[0], launch->shared_bytes,
                               launch->texture};
    return SIM_DONE;
}

CUfunction function_named(const char *name)
{
    CUfunction function;
    OK(cuModuleGetFunction(&function, f.module, name));
    return function;
}

static CUresult launch(const char *name, unsigned blocks, CUstream stream, void **parameters)
{
    return cuLaunchKernel(function_named(name), blocks, 1, 1, 1024, 1, 1, 0, stream, parameters,
                          NULL);
}

void store(CUstream stream, CUdeviceptr to, uint32_t value)
{
    OK(launch("store", 1, stream, (void *[]){&to, &value}));
}

void move(CUstream stream, CUdeviceptr to, CUdeviceptr from)
{
    OK(launch("move", 1, stream, (void *[]){&to, &from}));
}

void poll_flag(CUstream stream, CUdeviceptr flag, unsigned sms)
{
    OK(launch("poll", 2 * sms, stream, (void *[]){&flag}));
}

CUresult take_from_heap(CUstream stream, CUdeviceptr to)
{
    return launch("take", 1, stream, (void *[]){&to});
}

uint32_t peek(CUdeviceptr address)
{
    return *(uint32_t *)sim_memory(address, sizeof(uint32_t));
}

CUdeviceptr pinned_word(void)
{
    void *pointer;
    OK(cuMemHostAlloc(&pointer, sizeof(uint32_t), 0));
    return (uintptr_t)pointer;
}

void fixture_start(uint64_t seed, enum sim_policy policy)
{
    sim_reset(seed, policy);
    OK(cuInit(0));
    OK(cuDevicePrimaryCtxRetain(&f.context, 0));
    OK(cuCtxSetCurrent(f.context));
    OK(cuModuleLoadData(&f.module, "image"));
    for (size_t i = 0; i < 2; i++) {
        OK(cuStreamCreate(&f.blocking[i], CU_STREAM_DEFAULT));
        OK(cuStreamCreate(&f.non_blocking[i], CU_STREAM_NON_BLOCKING));
    }
    OK(cuEventCreate(&f.event, 0));
    OK(cuMemAlloc(&f.x, sizeof(uint32_t)));
    OK(cuMemAlloc(&f.y, sizeof(uint32_t)));
}

static void set_up(void)
{
    sim_register_kernel(&(struct sim_kernel){"store", store_body, {8, 4}});
    sim_register_kernel(&(struct sim_kernel){"move", move_body, {8, 8}});
    sim_register_kernel(&(struct sim_kernel){"poll", poll_body, {8}});
    sim_register_kernel(&(struct sim_kernel){"describe", describe_body, {8}});
    sim_register_heap_kernel(&(struct sim_kernel){"take", take_body, {8}});
    fixture_start(0, SIM_LAZY);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("sim");
    TCase *tests = add_case(suite, "sim", TIMEOUT_SECONDS);
    tcase_add_checked_fixture(tests, set_up, NULL);
    add_order_tests(tests);
    add_transfer_tests(tests);
    add_memory_tests(tests);
    add_capacity_tests(tests);
    add_reach_tests(tests);
    add_capture_tests(tests);
    add_graph_tests(tests);
    add_launch_tests(tests);
    add_control_tests(tests);
    return suite;
}
