/* Each of four calls, beside each kind of call in another thread. */
#include "second_thread.h"

static void synchronize_beside_a_launch(void)
{
    launch_in_second();
    MUST(cudaDeviceSynchronize());
}

static void synchronize_first(void)
{
    MUST(cudaStreamSynchronize(fixture.first));
}

static void query_legacy(void)
{
    cudaStreamQuery(NULL);
}

static void replace_a_stream(void)
{
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreate(&stream));
    LAUNCH(store, stream, .dst = fixture.table);
    MUST(cudaStreamDestroy(stream));
}

static void clear_other(void)
{
    clear(fixture.other);
}

static void upload_other(void)
{
    upload(fixture.other, 1);
}

static void download_other(void)
{
    word value = 0;
    MUST(cudaMemcpyAsync(&value, fixture.other, sizeof value, cudaMemcpyDefault, fixture.first));
}

static void record_in_first(void)
{
    MUST(cudaEventRecord(new_event(0), fixture.first));
}

static void free_a_block(void)
{
    MUST(cudaFree(allocate(sizeof(word))));
}

static void (*const interruptions[])(void) = {synchronize_beside_a_launch,
                                              synchronize_first,
                                              query_legacy,
                                              replace_a_stream,
                                              clear_other,
                                              upload_other,
                                              download_other,
                                              record_in_first,
                                              free_a_block,
                                              launch_in_legacy,
                                              set_in_second,
                                              open_a_library,
                                              work_per_thread};

static void beside_every_call(void (*program)(enum moment moment, void (*task)(void)))
{
    begin();
    for (size_t i = 0; i < sizeof interruptions / sizeof *interruptions; i++)
        for (enum moment moment = ENTERING; moment <= LEAVING; moment++) {
            program(moment, interruptions[i]);
            MUST(cudaDeviceSynchronize());
        }
    end();
}

static void expect_x_in_second(word value)
{
    word found = 0;
    LAUNCH(add, fixture.second, .dst = fixture.x + 1, .src = fixture.x);
    MUST(cudaMemcpyAsync(&found, fixture.x + 1, sizeof found, cudaMemcpyDefault, fixture.second));
    EXPECT_EQ(found, value);
}

static void set_between_kernels(enum moment moment, void (*task)(void))
{
    LAUNCH(store, fixture.first, .dst = fixture.x, .value = 7, SLOWLY);
    interrupt(moment, "cuMemset", task);
    MUST(cudaMemset(fixture.x, 1, sizeof(word)));
    expect_x_in_second(0x01010101);
}

void memset_keeps_its_order_beside_any_call(void)
{
    beside_every_call(set_between_kernels);
}

static void upload_between_kernels(enum moment moment, void (*task)(void))
{
    LAUNCH(store, fixture.first, .dst = fixture.x, .value = 7, SLOWLY);
    const volatile word *earlier_work_done = slow_work(fixture.second);
    interrupt(moment, "cuMemcpy", task);
    upload(fixture.x, 9);
    cudaStreamQuery(fixture.first);
    EXPECT(*earlier_work_done);
    expect_x_in_second(9);
}

void upload_keeps_its_order_beside_any_call(void)
{
    beside_every_call(upload_between_kernels);
}

static void launch_between_barriers(enum moment moment, void (*task)(void))
{
    LAUNCH(store, fixture.second, .dst = fixture.x, .value = 7, SLOWLY);
    clear(fixture.table + 1);
    interrupt(moment, "cuLaunchKernel", task);
    LAUNCH(add, fixture.first, .dst = fixture.x, .src = fixture.x, .value = 1, SLOWLY);
    clear(fixture.table + 1);
    expect_x_in_second(8);
}

void launch_keeps_its_order_beside_any_call(void)
{
    beside_every_call(launch_between_barriers);
}

static void synchronize_after_a_barrier(enum moment moment, void (*task)(void))
{
    const volatile word *earlier_work_done = slow_work(fixture.second);
    clear(fixture.x);
    const volatile word *own_work_done = slow_work(fixture.first);
    interrupt(moment, "Synchronize", task);
    MUST(cudaStreamSynchronize(fixture.first));
    EXPECT(*earlier_work_done && *own_work_done);
    LAUNCH(store, fixture.first, .dst = fixture.x, .value = 7, SLOWLY);
    clear(fixture.table + 1);
    expect_x_in_second(7);
}

void synchronize_keeps_its_order_beside_any_call(void)
{
    beside_every_call(synchronize_after_a_barrier);
}
