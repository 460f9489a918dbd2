/* Streams keep their order and their answers when calls of two threads overlap. */
#include "second_thread.h"

#include <string.h>

/* ---- What a stream answers for ---- */

void launch_beside_legacy_work_follows_its_barrier(void)
{
    begin();
    done = slow_work(fixture.second);
    clear(fixture.other);
    interrupt(LEAVING, "cuLaunchKernel", launch_in_legacy);
    LAUNCH(store, fixture.first, .dst = fixture.x);
    expect_done_after(fixture.first);
    end();
}

void wait_for_an_event_that_is_over_forgets_no_barrier(void)
{
    fixture = make_fixture();
    cudaEvent_t never_recorded = new_event(0);
    done = slow_work(fixture.second);
    clear(fixture.other);
    LAUNCH(store, fixture.first, .dst = fixture.x);
    launch_in_legacy();
    MUST(cudaStreamWaitEvent(fixture.first, never_recorded, 0));
    expect_done_after(fixture.first);
}

static void gate_second_and_clear(void)
{
    gate = gate_close(fixture.second);
    clear(fixture.other);
}

void record_follows_no_later_barrier(void)
{
    begin();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    LAUNCH(store, fixture.first, .dst = fixture.x);
    interrupt(LEAVING, "cuEventRecord", gate_second_and_clear);
    MUST(cudaEventRecord(event, fixture.first));
    MUST(cudaEventSynchronize(event));
    expect_done(fixture.first, gate);
    end();
}

static void expect_idle_beside_legacy_work(void)
{
    interrupt(LEAVING, "cuLaunchKernel", launch_in_second);
    gate = gate_close(NULL);
    clear(fixture.other);
    launch_in_legacy();
    expect_done(fixture.first, gate);
}

void synchronize_beside_a_launch_ends_earlier_work(void)
{
    begin();
    LAUNCH(store, fixture.first, .dst = fixture.x);
    interrupt(LEAVING, "cuCtxSynchronize", launch_in_second);
    MUST(cudaDeviceSynchronize());
    expect_idle_beside_legacy_work();
    end();
}

void legacy_work_beside_a_launch_follows_earlier_work(void)
{
    begin();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaEventRecord(event, fixture.first));
    MUST(cudaEventSynchronize(event));
    expect_idle_beside_legacy_work();
    end();
}

/* ---- Repeats that land behind a stream's own marker ---- */

static void work_in_first(void)
{
    done = slow_work(fixture.first);
}

static void answer_once_launched(const char *symbol, const void *caller, int result)
{
    (void)caller, (void)result;
    if (!strstr(symbol, "cuLaunchKernel"))
        return;
    interrupt(LEAVING, "cuLaunchKernel", set_in_second);
    answer();
}

/* The launch cannot return while the interrupted thread holds the library's lock. */
static void work_in_first_and_later_in_second(void)
{
    watch_returns(answer_once_launched);
    work_in_first();
}

/* Only the library records an event here. Without it, the work comes after the barrier. */
void repeat_beside_legacy_work_is_synchronized(void)
{
    begin();
    done = NULL;
    on_other(repeat_in_first);
    interrupt(LEAVING, "cuEventRecord", work_in_first_and_later_in_second);
    launch_in_legacy();
    watch_returns(NULL);
    if (!done)
        on_other(work_in_first);
    clear(fixture.other);
    MUST(cudaEventRecord(new_event(0), fixture.second));
    expect_done_after(fixture.first);
    end();
}

void repeat_after_dlopen_is_synchronized(void)
{
    fixture = make_fixture();
    repeat_in_first();
    open_a_library();
    work_in_first();
    clear(fixture.other);
    LAUNCH(store, fixture.second, .dst = fixture.x);
    clear(fixture.other);
    open_a_library();
    expect_done_after(fixture.first);
}

/* ---- Per-thread streams ---- */

static void fail_and_synchronize_per_thread(void)
{
    fail_a_launch(cudaStreamPerThread, fixture.x);
    expect_done_after(cudaStreamPerThread);
}

void per_thread_work_beside_a_write_is_synchronized(void)
{
    begin();
    LAUNCH(store, fixture.first, .dst = fixture.x);
    interrupt(LEAVING, "cuMemset", work_per_thread);
    clear(fixture.other);
    on_other(fail_and_synchronize_per_thread);
    end();
}

/* ---- Work on its way to the driver ---- */

static void launch_on_a_third_thread(void *unused)
{
    (void)unused;
    launch_in_second();
}

static void launch_as_synchronize_ends(const char *symbol, const void *caller, int result)
{
    (void)caller, (void)result;
    if (!strstr(symbol, "cuCtxSynchronize"))
        return;
    watch_returns(NULL);
    on_another_thread(launch_on_a_third_thread, NULL);
}

static void synchronize_between_launches(void)
{
    launch_in_second();
    watch_returns(launch_as_synchronize_ends);
    MUST(cudaDeviceSynchronize());
}

void launch_outlives_a_synchronize(void)
{
    begin();
    interrupt(ENTERING, "cuLaunchKernel", synchronize_between_launches);
    LAUNCH(store, fixture.first, .dst = fixture.x, .value = 7, SLOWLY);
    clear(fixture.table);
    LAUNCH(add, fixture.second, .dst = fixture.seen, .src = fixture.x);
    EXPECT_EQ(download(fixture.seen), 7);
    end();
}
