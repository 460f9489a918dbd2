/* A launch is held only if it would succeed, and depends on nothing that a graph would miss. */
#include "second_thread.h"
#include "sim/sim.h"

enum {
    LARGE_SHARED = 64 << 10
};

static cudaError_t count_in(word *x, dim3 grid, unsigned threads, size_t shared)
{
    cudaError_t result = launch_shaped(KERNEL_add, false, grid, threads, shared, NULL,
                                       (struct kernel_args){.dst = x, .src = x, .value = 1});
    EXPECT_EQ(cudaGetLastError(), result);
    return result;
}

static void count_up(word *x, int times, size_t shared)
{
    for (int i = 0; i < times; i++)
        MUST(count_in(x, (dim3){1, 1, 1}, 1, shared));
}

void bad_launch_in_a_run_gets_its_own_error(void)
{
    static const struct {
        dim3 grid;
        unsigned threads;
        size_t shared;
    } bad[] = {{{0, 1, 1}, 1, 0},           {{1, 65536, 1}, 1, 0}, {{1, 1, 65536}, 1, 0},
               {{1U << 31, 1, 1}, 1, 0},    {{1, 1, 1}, 0, 0},     {{1, 1, 1}, 2048, 0},
               {{1, 1, 1}, 1, LARGE_SHARED}};
    const size_t count = sizeof bad / sizeof *bad;
    word *x = device_words(1);
    for (size_t i = 0; i < 2 * count; i++) {
        count_up(x, 5, 0);
        size_t at = i % count;
        cudaError_t error = count_in(x, bad[at].grid, bad[at].threads, bad[at].shared);
        EXPECT(error != cudaSuccess);
        NOTE(error);
    }
    EXPECT_EQ(download(x), 10 * count);
}

static void allow_shared(int bytes)
{
    MUST(cudaFuncSetAttribute(kernel_stub(KERNEL_add, false),
                              cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

void launch_fails_once_its_limit_is_lowered(void)
{
    word *x = device_words(1);
    allow_shared(LARGE_SHARED);
    count_up(x, 6, LARGE_SHARED);
    allow_shared(0);
    EXPECT(count_in(x, (dim3){1, 1, 1}, 1, LARGE_SHARED) != cudaSuccess);
    EXPECT_EQ(download(x), 6);
}

static void count_with_large_shared(void)
{
    count_up(fixture.x, 4, LARGE_SHARED);
}

void launch_that_beat_a_lower_limit_still_runs(void)
{
    begin();
    allow_shared(LARGE_SHARED);
    count_up(fixture.x, 4, 0);
    interrupt(ENTERING, "SetAttribute", count_with_large_shared);
    allow_shared(0);
    EXPECT_EQ(download(fixture.x), 8);
    end();
}

void kernel_with_clusters_takes_only_their_grids(void)
{
    UNHOOKED(sim_mark_kernel)("spread_add", &(struct sim_kernel_traits){.cluster = {2, 1, 1}});
    word *x = device_words(1);
    for (int i = 0; i < 5; i++)
        MUST(count_in(x, (dim3){2, 1, 1}, 1, 0));
    EXPECT(count_in(x, (dim3){3, 1, 1}, 1, 0) != cudaSuccess);
    EXPECT_EQ(download(x), 5);
}

void kernel_that_launches_kernels_joins_no_graph(void)
{
    UNHOOKED(sim_mark_kernel)("spread_add", &(struct sim_kernel_traits){.launches_kernels = true});
    word *x = device_words(1);
    for (int round = 0; round < 5; round++)
        make_known(KERNEL_nothing, NULL, (struct kernel_args){0});
    for (word round = 1; round <= 5; round++) {
        count_up(x, 3, 0);
        EXPECT_EQ(download(x), 3 * round);
    }
}

static unsigned flags_seen;

static enum sim_step see_flags(struct sim_launch *launch)
{
    flags_seen = launch->texture.flags;
    return SIM_DONE;
}

void launch_sees_its_texture_reference(void)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    CUtexref reference = NULL;
    UNHOOKED(sim_register_kernel)(&(struct sim_kernel){.name = "see_flags", .body = see_flags});
    MUST(DRIVER(cuModuleLoadData)(&module, ""));
    MUST(DRIVER(cuModuleGetFunction)(&function, module, "see_flags"));
    /* The header's declarations are deprecated. */
    CUresult (*get)(CUtexref *, CUmodule, const char *) = driver_symbol("cuModuleGetTexRef");
    CUresult (*set_flags)(CUtexref, unsigned) = driver_symbol("cuTexRefSetFlags");
    MUST(get(&reference, module, "texture"));
    for (unsigned round = 0; round < 6; round++) {
        MUST(set_flags(reference, round % 2));
        for (int i = 0; i < 3; i++)
            MUST(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
        MUST(cudaDeviceSynchronize());
        EXPECT_EQ(flags_seen, round % 2);
    }
}

void fault_in_a_run_is_returned_in_the_end(void)
{
    word *x = device_words(1);
    for (int round = 0; round < 5; round++)
        make_known(KERNEL_store, NULL, (struct kernel_args){.dst = x});
    LAUNCH(store, NULL, .dst = x);
    LAUNCH(store, NULL, .dst = x);
    LAUNCH(store, NULL, .dst = (word *)8, SLOWLY);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
    EXPECT_EQ(launch_kernel(KERNEL_store, false, NULL, (struct kernel_args){.dst = x}),
              cudaErrorIllegalAddress);
    abandon_resources();
}
