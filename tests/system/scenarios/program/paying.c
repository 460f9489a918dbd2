/* After a skipped wait, any call that could tell the difference pays first, and pays no more. */
#include "scenario.h"

/* Leaves a slow write of 7 to x[0] behind an upload of 8 to x[1]. */
static word *run_into_debt(void)
{
    word *x = device_words(4);
    LAUNCH(store, NULL, .dst = x, .value = 7, SLOWLY);
    upload(x + 1, 8);
    return x;
}

static const volatile word *owe_slow_work(cudaStream_t stream)
{
    word *x = device_words(1);
    const volatile word *earlier_work_done = slow_work(stream);
    upload(x, 1);
    return earlier_work_done;
}

/* The synchronise pays too, so the work is given its chance to run early before that. */
static void expect_after(cudaStream_t stream, const word *result, word expected)
{
    let_time_pass();
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(result), expected);
}

void non_blocking_kernel_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *x = run_into_debt();
    LAUNCH(add, stream, .dst = x + 2, .src = x);
    expect_after(stream, x + 2, 7);
}

void non_blocking_copy_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *x = run_into_debt();
    MUST(cudaMemcpyAsync(x + 2, x, sizeof(word), cudaMemcpyDeviceToDevice, stream));
    expect_after(stream, x + 2, 7);
}

void non_blocking_download_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *x = run_into_debt();
    word seen = 0;
    MUST(cudaMemcpyAsync(&seen, x, sizeof seen, cudaMemcpyDeviceToHost, stream));
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(seen, 7);
}

void non_blocking_memset_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *x = run_into_debt();
    MUST(cudaMemsetAsync(x, 0, sizeof(word), stream));
    expect_after(stream, x, 0);
}

void stream_made_later_pays(void)
{
    word *x = run_into_debt();
    cudaStream_t stream = non_blocking_stream();
    LAUNCH(add, stream, .dst = x + 2, .src = x);
    expect_after(stream, x + 2, 7);
}

/* CUDA does not promise this of the blocking copy, but programs get away with it. */
void rewritten_write_is_part_of_the_debt(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *x = device_words(2);
    upload(x, 7);
    LAUNCH(add, stream, .dst = x + 1, .src = x);
    expect_after(stream, x + 1, 7);
}

void another_context_pays(void)
{
    CUcontext first = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&first));
    CUcontext second = create_context();
    MUST(DRIVER(cuCtxSetCurrent)(first));
    const volatile word *earlier_work_done = owe_slow_work(NULL);

    MUST(DRIVER(cuCtxSetCurrent)(second));
    slow_work(NULL);
    EXPECT(*earlier_work_done);
    MUST(cudaDeviceSynchronize());
    MUST(DRIVER(cuCtxSetCurrent)(first));
    MUST(DRIVER(cuCtxDestroy)(second));
}

static void pay_under_a_polling_kernel(cudaStream_t polling)
{
    cudaStream_t stream = non_blocking_stream();
    word *flag = device_words(1);
    word *released = device_words(1);
    run_into_debt();
    LAUNCH(poll, polling, .dst = released, .src = flag, .value = 1);
    LAUNCH(store, stream, .dst = flag, .value = 1);
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(download(released), 1);
}

void paying_waits_for_nothing_later(void)
{
    pay_under_a_polling_kernel(NULL);
    pay_under_a_polling_kernel(blocking_stream());
}

void event_query_pays(void)
{
    word *x = device_words(1);
    cudaEvent_t event = new_event(cudaEventDefault);
    slow_work(NULL);
    MUST(cudaEventRecord(event, NULL));
    upload(x, 1);
    EXPECT_EQ(cudaEventQuery(event), cudaSuccess);
}

void elapsed_time_pays(void)
{
    word *x = device_words(1);
    cudaEvent_t start = new_event(cudaEventDefault);
    cudaEvent_t stop = new_event(cudaEventDefault);
    MUST(cudaEventRecord(start, NULL));
    slow_work(NULL);
    MUST(cudaEventRecord(stop, NULL));
    upload(x, 1);
    float milliseconds = 0;
    EXPECT_EQ(cudaEventElapsedTime(&milliseconds, start, stop), cudaSuccess);
}

void stream_query_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    const volatile word *earlier_work_done = owe_slow_work(NULL);
    EXPECT_EQ(cudaStreamQuery(stream), cudaSuccess);
    EXPECT(*earlier_work_done);
}

void wait_for_another_stream_pays(void)
{
    cudaStream_t idle[] = {blocking_stream(), non_blocking_stream(), cudaStreamPerThread};
    cudaStream_t busy = blocking_stream();
    for (size_t i = 0; i < 3; i++) {
        const volatile word *earlier_work_done = owe_slow_work(busy);
        MUST(cudaStreamSynchronize(idle[i]));
        EXPECT(*earlier_work_done);
    }
}

void wait_for_an_older_event_pays(void)
{
    cudaEvent_t event = new_event(cudaEventDefault);
    MUST(cudaEventRecord(event, NULL));
    const volatile word *earlier_work_done = owe_slow_work(NULL);
    MUST(cudaEventSynchronize(event));
    EXPECT(*earlier_work_done);
}

static void note_progress(void *pointer)
{
    const volatile word **work = pointer;
    if (!**work)
        *work = NULL;
}

void non_blocking_host_function_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    const volatile word *earlier_work_done = owe_slow_work(NULL);
    MUST(cudaLaunchHostFunc(stream, note_progress, (void *)&earlier_work_done));
    let_time_pass();
    MUST(cudaStreamSynchronize(stream));
    EXPECT(earlier_work_done);
}

void graph_launch_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *x = device_words(3);
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    LAUNCH(add, stream, .dst = x + 2, .src = x);
    cudaGraphExec_t graph = captured_graph(stream);
    MUST(cudaDeviceSynchronize());

    LAUNCH(store, NULL, .dst = x, .value = 7, SLOWLY);
    upload(x + 1, 8);
    MUST(cudaGraphLaunch(graph, stream));
    expect_after(stream, x + 2, 7);
}

void call_of_a_newer_driver_pays(void)
{
    int (*progress)(uint64_t *) = (int (*)(uint64_t *))driver_symbol("cuSimFutureProgress");
    EXPECT(progress);
    const volatile word *earlier_work_done = owe_slow_work(NULL);
    uint64_t unfinished = 0;
    MUST(progress(&unfinished));
    EXPECT(*earlier_work_done);

    word *x = device_words(1);
    earlier_work_done = slow_work(NULL);
    MUST(progress(&unfinished));
    upload(x, 1);
    EXPECT(*earlier_work_done);
}
