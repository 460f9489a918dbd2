/* Graph capture forbids waits and the legacy stream, so an interposer has to keep out of it. */
#include "scenario.h"

static const enum cudaStreamCaptureMode capture_modes[] = {
    cudaStreamCaptureModeGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed};

enum {
    CAPTURE_MODES = sizeof capture_modes / sizeof *capture_modes
};

static void capture_in_debt(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    word *x = device_words(4);
    const volatile word *earlier_work_done = slow_work(NULL);
    upload(x, 7);
    MUST(cudaMemset(x + 1, 1, sizeof(word)));
    MUST(cudaStreamBeginCapture(stream, mode));
    EXPECT(*earlier_work_done);
    LAUNCH(add, stream, .dst = x + 2, .src = x, .value = 1);
    MUST(cudaMemsetAsync(x + 3, 2, sizeof(word), stream));
    cudaGraphExec_t graph = captured_graph(stream);
    EXPECT_EQ(download(x + 2), 0);

    MUST(cudaGraphLaunch(graph, stream));
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(x + 1), 0x01010101);
    EXPECT_EQ(download(x + 2), 8);
    EXPECT_EQ(download(x + 3), 0x02020202);
}

void capture_pays(void)
{
    for (size_t i = 0; i < CAPTURE_MODES; i++) {
        capture_in_debt(blocking_stream(), capture_modes[i]);
        capture_in_debt(non_blocking_stream(), capture_modes[i]);
    }
}

static void abandon_capture(cudaStream_t stream)
{
    cudaGraph_t graph = NULL;
    cudaError_t end_of_capture = cudaStreamEndCapture(stream, &graph);
    NOTE(end_of_capture);
    if (end_of_capture == cudaSuccess)
        MUST(cudaGraphDestroy(graph));
    cudaGetLastError();
}

void legacy_writes_break_a_capture_as_before(void)
{
    word *x = device_words(2);
    cudaStream_t stream = blocking_stream();
    for (int call = 0; call < 2; call++) {
        LAUNCH(store, blocking_stream(), .dst = x + 1, .value = 1);
        MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
        LAUNCH(store, stream, .dst = x + 1, .value = 2);
        NOTE(call ? cudaMemset(x, 1, sizeof(word))
                  : cudaMemcpy(x, &(word){7}, sizeof(word), cudaMemcpyHostToDevice));
        abandon_capture(stream);
        NOTE(download(x));
    }
}

void upload_beside_a_capture_waits(void)
{
    word *x = device_words(2);
    cudaStream_t stream = non_blocking_stream();
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    const volatile word *earlier_work_done = slow_work(NULL);
    upload(x, 7);
    EXPECT(*earlier_work_done);
    LAUNCH(add, stream, .dst = x + 1, .src = x);
    cudaGraphExec_t graph = captured_graph(stream);
    MUST(cudaGraphLaunch(graph, NULL));
    EXPECT_EQ(download(x + 1), 7);
}

void allocation_breaks_a_capture_as_before(void)
{
    cudaStream_t stream = non_blocking_stream();
    word *live = allocate(MIB);
    MUST(cudaFree(allocate(MIB)));

    void *memory = NULL;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    NOTE(cudaMalloc(&memory, MIB));
    abandon_capture(stream);

    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    cudaError_t free_in_capture = cudaFree(live);
    NOTE(free_in_capture);
    abandon_capture(stream);
    if (free_in_capture != cudaSuccess)
        MUST(cudaFree(live));
}

void idle_wait_breaks_a_capture_as_before(void)
{
    cudaStream_t stream = blocking_stream();
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    NOTE(cudaStreamSynchronize(stream));
    abandon_capture(stream);
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    NOTE(cudaDeviceSynchronize());
    abandon_capture(stream);
}

static void write_and_read(void *x)
{
    MUST(cudaMemset(x, 0, 2 * sizeof(word)));
    upload(x, 7);
    EXPECT_EQ(download(x), 7);
}

void capture_on_another_thread_survives(void)
{
    word *x = device_words(2);
    word *y = device_words(1);
    cudaStream_t stream = non_blocking_stream();
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    LAUNCH(store, stream, .dst = y, .value = 3);
    on_another_thread(write_and_read, x);
    MUST(cudaGraphLaunch(captured_graph(stream), NULL));
    EXPECT_EQ(download(y), 3);
}

void capture_comes_first(void)
{
    MUST(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    volatile word called = 0;
    MUST(cudaLaunchHostFunc(cudaStreamPerThread, set_word, (void *)&called));
    cudaGraphExec_t graph = captured_graph(cudaStreamPerThread);
    EXPECT(!called);
    MUST(cudaGraphLaunch(graph, NULL));
    write_and_read(device_words(2));
    EXPECT(called);
}
