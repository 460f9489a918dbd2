/* Held work outlasts the end of whatever it belongs to, and batching leaves little behind. */
#include "scenario.h"
#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void held_work_outlasts_its_stream(void)
{
    make_instruments_known(NULL);
    for (unsigned flags = 0; flags <= cudaStreamNonBlocking; flags++) {
        cudaStream_t stream = NULL;
        MUST(cudaStreamCreateWithFlags(&stream, flags));
        const volatile word *mark = slow_work(stream);
        MUST(cudaStreamDestroy(stream));
        await(mark);
    }
}

static void launch_and_end(void *mark)
{
    *(const volatile word **)mark = slow_work(NULL);
}

void held_work_outlasts_its_thread(void)
{
    const volatile word *mark = NULL;
    make_instruments_known(NULL);
    on_another_thread(launch_and_end, (void *)&mark);
    await(mark);
}

static _Thread_local bool is_in_host_function;

static int refuse_host_functions(const char *symbol, const void *caller)
{
    (void)caller;
    return is_in_host_function && strstr(symbol, "Launch") ? CUDA_ERROR_NOT_PERMITTED : 0;
}

static void open_a_plugin(void *opened)
{
    is_in_host_function = true;
    open_a_library();
    is_in_host_function = false;
    set_word(opened);
}

void host_function_that_opens_a_library_loses_no_work(void)
{
    static const struct sim_watcher watcher = {.before = refuse_host_functions};
    static word opened;
    word *x = device_words(1);
    cudaStream_t calling = non_blocking_stream();
    cudaStream_t stream = non_blocking_stream();
    make_known(KERNEL_add, stream, (struct kernel_args){.dst = x, .src = x, .value = 1});
    UNHOOKED(sim_watch)(&watcher);
    volatile word *gate = gate_close(calling);
    MUST(cudaLaunchHostFunc(calling, open_a_plugin, &opened));
    LAUNCH(add, stream, .dst = x, .src = x, .value = 10);
    gate_open(gate);
    await(&opened);
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(x), 13);
}

void held_work_stays_with_the_parent(void)
{
    word *x = device_words(1);
    make_known(KERNEL_add, NULL, (struct kernel_args){.dst = x, .src = x, .value = 1});
    LAUNCH(add, NULL, .dst = x, .src = x, .value = 10);
    pid_t child = fork();
    if (child == 0)
        exit(0);
    expect_clean_exit(child);
    EXPECT_EQ(download(x), 13);
}

void runs_go_on_after_a_reset(void)
{
    for (int life = 0; life < 3; life++) {
        word *x = allocate(sizeof(word));
        upload(x, 0);
        for (int round = 0; round < 5; round++)
            make_known(KERNEL_add, NULL, (struct kernel_args){.dst = x, .src = x, .value = 1});
        EXPECT_EQ(download(x), 15);
        LAUNCH(add, NULL, .dst = x, .src = x, .value = 1);
        MUST(cudaDeviceReset());
        instruments_start();
    }
}

void few_graphs_are_kept(void)
{
    __typeof__(&sim_count) count = UNHOOKED(sim_count);
    for (int i = 0; i < 60; i++) {
        cudaStream_t stream = non_blocking_stream();
        for (int round = 0; round < 4; round++)
            make_known(KERNEL_nothing, stream, (struct kernel_args){0});
    }
    EXPECT(count(SIM_GRAPH_LAUNCHES) >= 60);
    EXPECT(count(SIM_EXECUTABLE_GRAPHS) <= 44);
}

void idle_process_keeps_no_timer(void)
{
    int before = count_threads();
    for (int round = 0; round < 2; round++)
        make_known(KERNEL_nothing, NULL, (struct kernel_args){0});
    EXPECT_EQ(count_threads(), before + 1);
    for (int naps = 0; naps < 100 && count_threads() > before; naps++)
        usleep(100000);
    EXPECT_EQ(count_threads(), before);
    make_instruments_known(NULL);
    await(slow_work(NULL));
}

void calls_far_apart_are_never_held(void)
{
    for (int i = 0; i < 1200; i++) {
        LAUNCH(nothing, NULL, .value = 0);
        usleep(20);
    }
}

static int slow_down_graphs(const char *symbol, const void *caller)
{
    (void)caller;
    if (strstr(symbol, "cuGraphLaunch"))
        usleep(20000);
    return 0;
}

void holding_stops_where_it_loses(void)
{
    enum {
        LAUNCHES = 12000
    };
    static const struct sim_watcher watcher = {.before = slow_down_graphs};
    UNHOOKED(sim_watch)(&watcher);
    for (int i = 1; i <= LAUNCHES; i++) {
        LAUNCH(nothing, NULL, .value = 0);
        if (i % 64 == 0)
            MUST(cudaDeviceSynchronize());
    }
    EXPECT(UNHOOKED(sim_calls)("cuLaunchKernel") > LAUNCHES / 2);
}
