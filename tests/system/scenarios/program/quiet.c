/* A wait is kept unless the process is quiet: the host may be about to look at earlier work. */
#include "scenario.h"

#include <sys/mman.h>

enum {
    ROWS = 256,
    PITCH_WORDS = 128,
    ROWS_WORDS = ROWS * PITCH_WORDS
};

void host_function_keeps_the_wait(void)
{
    word *x = device_words(1);
    volatile word called = 0;
    slow_work(NULL);
    MUST(cudaLaunchHostFunc(NULL, set_word, (void *)&called));
    upload(x, 1);
    EXPECT(called);
}

void graph_keeps_the_wait(void)
{
    word *x = device_words(1);
    cudaStream_t stream = blocking_stream();
    volatile word called = 0;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    LAUNCH(store, stream, .dst = x, .value = 2, SLOWLY);
    MUST(cudaLaunchHostFunc(stream, set_word, (void *)&called));
    cudaGraphExec_t graph = captured_graph(stream);
    MUST(cudaDeviceSynchronize());

    MUST(cudaGraphLaunch(graph, stream));
    upload(x, 1);
    EXPECT(called);
    EXPECT_EQ(download(x), 1);
}

void stream_write_keeps_the_wait(void)
{
    word *x = device_words(1);
    word *scratch = device_words(BUSY_WORDS);
    word *pinned = pinned_words(1);
    busy_without_kernels(scratch, NULL);
    MUST(DRIVER(cuStreamWriteValue32)(NULL, (CUdeviceptr)pinned, 7, 0));
    upload(x, 1);
    EXPECT_EQ(*pinned, 7);
}

void pinned_download_keeps_the_wait(void)
{
    word *x = device_words(1);
    word *scratch = device_words(BUSY_WORDS);
    word *pinned = pinned_words(1);
    upload(x, 7);
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemcpyAsync(pinned, x, sizeof(word), cudaMemcpyDeviceToHost, NULL));
    upload(x, 1);
    EXPECT_EQ(*pinned, 7);
}

void pinned_upload_keeps_the_wait(void)
{
    word *x = device_words(2);
    word *scratch = device_words(BUSY_WORDS);
    word *pinned = pinned_words(1);
    *pinned = 7;
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemcpyAsync(x, pinned, sizeof(word), cudaMemcpyHostToDevice, NULL));
    upload(x + 1, 1);
    *(volatile word *)pinned = 8;
    EXPECT_EQ(download(x), 7);
}

static void async_memset_keeps_the_wait(word *visible)
{
    word *x = device_words(1);
    word *scratch = device_words(BUSY_WORDS);
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemsetAsync(visible, 1, sizeof(word), NULL));
    upload(x, 1);
    EXPECT_EQ(*visible, 0x01010101);
}

void async_memset_of_visible_memory_keeps_the_wait(void)
{
    async_memset_keeps_the_wait(pinned_words(1));
    async_memset_keeps_the_wait(managed_words(1));
}

/* Another process could have recorded such an event, after any work at all. */
void interprocess_event_keeps_the_wait(void)
{
    word *x = device_words(1);
    cudaEvent_t event = new_event(cudaEventInterprocess | cudaEventDisableTiming);
    CUipcEventHandle handle;
    if (DRIVER(cuIpcGetEventHandle)(&handle, event) != CUDA_SUCCESS) {
        skip("event export");
        return;
    }
    MUST(cudaEventRecord(event, NULL));
    MUST(cudaDeviceSynchronize());
    const volatile word *earlier_work_done = slow_work(NULL);
    MUST(cudaStreamWaitEvent(NULL, event, 0));
    upload(x, 1);
    EXPECT(*earlier_work_done);
}

void event_of_a_non_blocking_stream_keeps_the_wait(void)
{
    word *x = device_words(1);
    cudaStream_t stream = non_blocking_stream();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    volatile word called = 0;
    slow_work(stream);
    MUST(cudaLaunchHostFunc(stream, set_word, (void *)&called));
    MUST(cudaEventRecord(event, stream));
    upload(x, 1); /* a real wait here says nothing of the non-blocking stream */
    MUST(cudaStreamWaitEvent(NULL, event, 0));
    upload(x, 2);
    EXPECT(called);
}

void event_of_another_context_keeps_the_wait(void)
{
    word *x = device_words(1);
    CUcontext first = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&first));
    CUcontext second = create_context();
    CUevent event = NULL;
    MUST(DRIVER(cuEventCreate)(&event, CU_EVENT_DISABLE_TIMING));
    const volatile word *other_work_done = slow_work(NULL);
    MUST(DRIVER(cuEventRecord)(event, NULL));

    /* Leaves the event as the only sign of the other context. */
    MUST(DRIVER(cuCtxSetCurrent)(first));
    LAUNCH(store, NULL, .dst = x);
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamWaitEvent(NULL, event, 0));
    upload(x, 1);
    EXPECT(*other_work_done);
    MUST(DRIVER(cuCtxDestroy)(second));
}

static void kernel_writes_for_the_host(word *visible)
{
    word *x = device_words(1);
    LAUNCH(store, NULL, .dst = visible, .value = 7, SLOWLY);
    upload(x, 1);
    EXPECT_EQ(*visible, 7);

    MUST(launch_kernel(KERNEL_store, true, NULL,
                       (struct kernel_args){.dst = visible, .value = 8, SLOWLY}));
    upload(x, 2);
    EXPECT_EQ(*visible, 8);
}

void kernel_writes_pinned_memory(void)
{
    kernel_writes_for_the_host(pinned_words(1));
}

void kernel_writes_registered_memory(void)
{
    kernel_writes_for_the_host(registered_words(1));
}

void kernel_writes_managed_memory(void)
{
    kernel_writes_for_the_host(managed_words(1));
}

void kernel_writes_a_host_pool(void)
{
    enum {
        HOST_NUMA = 3 /* CU_MEM_LOCATION_TYPE_HOST_NUMA, which CUDA 12.0 lacks */
    };
    CUmemPoolProps kind = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                           .location.type = (CUmemLocationType)HOST_NUMA};
    CUmemoryPool pool = NULL;
    CUdeviceptr memory = 0;
    MUST(DRIVER(cuMemPoolCreate)(&pool, &kind));
    MUST(DRIVER(cuMemAllocFromPoolAsync)(&memory, sizeof(word), pool, NULL));
    kernel_writes_for_the_host((word *)memory);
}

void kernel_reads_pinned_memory(void)
{
    word *x = device_words(2);
    word *pinned = pinned_words(1);
    *pinned = 7;
    LAUNCH(add, NULL, .dst = x, .src = pinned, SLOWLY);
    upload(x + 1, 1);
    *(volatile word *)pinned = 8;
    EXPECT_EQ(download(x), 7);
}

static void kernel_writes_through_a_table(word *visible)
{
    word *table = device_words(2);
    word *x = device_words(1);
    upload_address(table, visible);
    MUST(cudaDeviceSynchronize());
    LAUNCH(store_through, NULL, .src = table, .value = 7, SLOWLY);
    upload(x, 1);
    EXPECT_EQ(*visible, 7);
}

void kernel_reaches_pinned_memory_through_a_table(void)
{
    kernel_writes_through_a_table(pinned_words(1));
}

void kernel_reaches_pinned_memory_unseen(void)
{
    word *x = device_words(1);
    word *pinned = pinned_words(1);
    LAUNCH(mark, NULL, .value = ~(uint64_t)pinned, SLOWLY);
    upload(x, 1);
    EXPECT_EQ(*pinned, 1);
}

void unreached_pinned_memory_keeps_no_wait(void)
{
    pinned_words(1);
    expect_wait_skipped();
}

void freed_visible_memory_keeps_no_wait(void)
{
    pinned_words(1);
    registered_words(1);
    managed_words(1);
    release_resources();
    expect_wait_skipped();
}

void kernel_writes_a_managed_variable(void)
{
    word *x = device_words(1);
    LAUNCH(write_managed, NULL, .value = 7, SLOWLY);
    upload(x, 1);
    EXPECT_EQ(*managed_variable(), 7);
}

void upload_to_a_managed_variable_waits(void)
{
    LAUNCH(write_managed, NULL, .value = 7, SLOWLY);
    upload(managed_variable(), 8);
    MUST(cudaStreamSynchronize(NULL));
    EXPECT_EQ(*managed_variable(), 8);
}

static bool device_uses_host_memory(void)
{
    if (device_attribute(cudaDevAttrPageableMemoryAccess))
        return true;
    skip("HMM or ATS");
    return false;
}

void kernel_writes_ordinary_host_memory(void)
{
    if (device_uses_host_memory())
        kernel_writes_for_the_host(pageable_words(1));
}

/* Some allocators choose their own addresses, far from the heap and from other mappings. */
void kernel_writes_host_memory_at_a_chosen_address(void)
{
    void *wanted = (void *)UINT64_C(0x600000000000);
    word *memory =
        mmap(wanted, sizeof(word), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED);
    if (device_uses_host_memory())
        kernel_writes_for_the_host(memory);
}

void kernel_writes_the_stack(void)
{
    word local = 0;
    if (device_uses_host_memory())
        kernel_writes_for_the_host(&local);
}

void kernel_reaches_ordinary_host_memory_through_a_table(void)
{
    if (device_uses_host_memory())
        kernel_writes_through_a_table(pageable_words(1));
}

static void blocking_writes_reach_the_host(word *visible)
{
    word *scratch = device_words(BUSY_WORDS);
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemset(visible, 1, sizeof(word)));
    EXPECT_EQ(*visible, 0x01010101);
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemcpy(visible, &(word){7}, sizeof(word), cudaMemcpyDefault));
    EXPECT_EQ(*visible, 7);
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemset2D(visible, PITCH_WORDS * sizeof(word), 2, 8, ROWS));
    EXPECT_EQ(visible[ROWS_WORDS - PITCH_WORDS + 1], 0x02020202);
}

void writes_to_pinned_memory_wait(void)
{
    blocking_writes_reach_the_host(pinned_words(ROWS_WORDS));
}

void writes_to_registered_memory_wait(void)
{
    blocking_writes_reach_the_host(registered_words(ROWS_WORDS));
}

void writes_to_managed_memory_wait(void)
{
    blocking_writes_reach_the_host(managed_words(ROWS_WORDS));
}

void real_wait_comes_round(void)
{
    enum {
        MORE_THAN_MAX_SKIPS = 10
    };
    word *x = device_words(1);
    const volatile word *earlier_work_done = slow_work(NULL);
    for (word i = 0; i < MORE_THAN_MAX_SKIPS; i++)
        upload(x, i);
    EXPECT(*earlier_work_done);
}

void sized_printf_buffer_keeps_waits(void)
{
    MUST(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, (size_t)2 * MIB));
    instruments_start();
    expect_wait_kept();
}

void per_thread_upload_keeps_its_wait(void)
{
    word *x = device_words(1);
    const volatile word *earlier_work_done = slow_work(cudaStreamPerThread);
    MUST(DRIVER_AS(cuMemcpyHtoD, "cuMemcpyHtoD_v2_ptds")((CUdeviceptr)x, &(word){7}, sizeof(word)));
    EXPECT(*earlier_work_done);
    EXPECT_EQ(download(x), 7);
}

void per_thread_writes_are_no_barrier(void)
{
    word *x = device_words(2);
    volatile word *gate = gate_close(blocking_stream());
    MUST(DRIVER_AS(cuMemsetD32, "cuMemsetD32_v2_ptds")((CUdeviceptr)x, 6, 2));
    MUST(DRIVER_AS(cuMemcpyHtoD, "cuMemcpyHtoD_v2_ptds")((CUdeviceptr)x, &(word){7}, sizeof(word)));
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    gate_open(gate);
    EXPECT_EQ(download(x), 7);
    EXPECT_EQ(download(x + 1), 6);
}
