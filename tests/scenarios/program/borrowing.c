/* Routing puts writes and waits of its own in the program's streams. A stream still answers for the
 * program's work there, and for what that work was behind, and for nothing else. */
#include "scenario.h"

#include <dlfcn.h>

/* Neither way of asking may need the gate to open. */
static void expect_done(cudaStream_t stream, volatile word *gate)
{
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaStreamQuery(stream));
    gate_open(gate);
}

void borrowed_stream_waits_for_no_other(void)
{
    struct stage s = set_stage();
    LAUNCH(store, s.second, .dst = s.x, .value = 1);
    LAUNCH(store, s.first, .dst = s.x + 1, .value = 1);
    volatile word *gate = gate_close(s.first);
    const volatile word *own_work_done = slow_work(s.second);
    clear(s.x + 2);
    clear(s.x + 3);
    MUST(cudaStreamSynchronize(s.second));
    EXPECT(*own_work_done);
    expect_done(s.second, gate);
}

void borrowed_stream_waits_for_no_legacy_work(void)
{
    struct stage s = set_stage();
    LAUNCH(store, s.second, .dst = s.x);
    MUST(cudaStreamSynchronize(s.second));
    volatile word *gate = gate_close(NULL);
    LAUNCH(store, s.first, .dst = s.other);
    void (*choose)(cudaStream_t) =
        (void (*)(cudaStream_t))dlsym(RTLD_DEFAULT, "asyncfill_stream_set");
    if (choose)
        choose(s.second);
    clear(s.x);
    if (choose)
        choose(NULL);
    expect_done(s.second, gate);
}

void borrowed_stream_stays_idle(void)
{
    struct stage s = set_stage();
    word *large = device_words(BUSY_WORDS);
    LAUNCH(store, s.second, .dst = s.x);
    MUST(cudaStreamSynchronize(s.second));
    MUST(cudaMemset(large, 1, BUSY_WORDS * sizeof(word)));
    EXPECT_EQ(cudaStreamQuery(s.second), cudaSuccess);
    LAUNCH(add, s.second, .dst = s.seen, .src = large + BUSY_WORDS - 1);
    const volatile word *own_work_done = slow_work(s.second);
    MUST(cudaStreamSynchronize(s.second));
    EXPECT(*own_work_done);
    EXPECT_EQ(download(s.seen), 0x01010101);
}

void borrowed_stream_returns_a_fault(void)
{
    struct stage s = set_stage();
    LAUNCH(store, s.second, .dst = s.x);
    LAUNCH(store, s.second, .dst = NULL, SLOWLY);
    cudaMemset(s.x, 0, sizeof(word)); /* may see the fault already */
    EXPECT_EQ(cudaStreamSynchronize(s.second), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaStreamQuery(s.second), cudaErrorIllegalAddress);
    kit_abandon();
}

void wait_covers_nothing_after_its_barrier(void)
{
    struct stage s = set_stage();
    const volatile word *earlier_work_done = slow_work(s.first);
    clear(s.other);
    LAUNCH(store, s.second, .dst = s.x);
    volatile word *gate = gate_close(s.first);
    for (word i = 0; i < 3; i++) {
        clear(s.other);
        LAUNCH(store, s.first, .dst = s.table);
    }
    MUST(cudaStreamSynchronize(s.second));
    EXPECT(*earlier_work_done);
    expect_done(s.second, gate);
}

void wait_covers_no_later_legacy_work(void)
{
    struct stage s = set_stage();
    const volatile word *earlier_work_done = slow_work(s.first);
    clear(s.other);
    LAUNCH(store, s.second, .dst = s.x);
    volatile word *gate = gate_close(NULL);
    MUST(cudaStreamSynchronize(s.second));
    EXPECT(*earlier_work_done);
    expect_done(s.second, gate);
}

void wait_covers_no_later_legacy_memory_operation(void)
{
    struct stage s = set_stage();
    word *flag = pinned_words(1);
    slow_work(s.first);
    LAUNCH(store, s.second, .dst = s.x);
    MUST(DRIVER(cuStreamWaitValue32)(NULL, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    clear(s.x);
    MUST(cudaStreamSynchronize(s.second));
    *(volatile word *)flag = 1;
}

/* s.second has nothing after the barrier, and so is not behind the gate. */
static volatile word *drop_behind_a_gate(struct stage s)
{
    LAUNCH(store, s.second, .dst = s.x);
    LAUNCH(store, s.first, .dst = s.x + 1);
    volatile word *gate = gate_close(s.first);
    clear(s.other);
    return gate;
}

void failed_launch_changes_no_stream(void)
{
    struct stage s = set_stage();
    volatile word *gate = drop_behind_a_gate(s);
    EXPECT(kit_launch_grid(KERNEL_store, false, 1, 4096, s.second, (struct arguments){.dst = s.x}));
    EXPECT(kit_launch_grid(KERNEL_store, false, 1, 4096, cudaStreamPerThread,
                           (struct arguments){.dst = s.x}));
    cudaGetLastError();
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    expect_done(s.second, gate);
}

void dlopen_changes_no_stream(void)
{
    struct stage s = set_stage();
    volatile word *gate = drop_behind_a_gate(s);
    EXPECT(dlopen("libm.so.6", RTLD_NOW));
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    expect_done(s.second, gate);
}

void capture_changes_no_stream(void)
{
    struct stage s = set_stage();
    cudaStream_t third = blocking_stream();
    cudaGraph_t graph = NULL;
    volatile word *gate = drop_behind_a_gate(s);
    MUST(cudaStreamBeginCapture(s.second, cudaStreamCaptureModeGlobal));
    LAUNCH(store, s.second, .dst = s.x);
    MUST(cudaStreamEndCapture(s.second, &graph));
    MUST(cudaStreamSynchronize(third));
    expect_done(s.second, gate);
    MUST(cudaGraphDestroy(graph));
}

void call_without_a_stream_changes_none(void)
{
    struct stage s = set_stage();
    volatile word *gate = drop_behind_a_gate(s);
    CUresult (*advise)(CUdeviceptr, size_t, CUmem_advise, CUdevice) =
        (CUresult(*)(CUdeviceptr, size_t, CUmem_advise, CUdevice))kit_driver("cuMemAdvise");
    EXPECT(advise((CUdeviceptr)s.x, 4, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    expect_done(s.second, gate);
}
