/* Routing puts writes and waits of its own in the program's streams. A stream still answers for the
 * program's work there, and for what that work was behind, and for nothing else. */
#include "scenario.h"

#include <dlfcn.h>

void borrowed_stream_waits_for_no_other(void)
{
    struct fixture s = make_fixture();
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
    struct fixture s = make_fixture();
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
    struct fixture s = make_fixture();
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
    struct fixture s = make_fixture();
    LAUNCH(store, s.second, .dst = s.x);
    LAUNCH(store, s.second, .dst = NULL, SLOWLY);
    cudaMemset(s.x, 0, sizeof(word)); /* may see the fault already */
    EXPECT_EQ(cudaStreamSynchronize(s.second), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaStreamQuery(s.second), cudaErrorIllegalAddress);
    abandon_resources();
}

void wait_covers_nothing_after_its_barrier(void)
{
    struct fixture s = make_fixture();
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
    struct fixture s = make_fixture();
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
    struct fixture s = make_fixture();
    word *flag = pinned_words(1);
    slow_work(s.first);
    LAUNCH(store, s.second, .dst = s.x);
    MUST(DRIVER(cuStreamWaitValue32)(NULL, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    clear(s.x);
    MUST(cudaStreamSynchronize(s.second));
    *(volatile word *)flag = 1;
}

/* s.second has nothing after the barrier, and so is not behind the gate. */
static volatile word *drop_behind_a_gate(struct fixture s)
{
    LAUNCH(store, s.second, .dst = s.x);
    LAUNCH(store, s.first, .dst = s.x + 1);
    volatile word *gate = gate_close(s.first);
    clear(s.other);
    return gate;
}

void failed_launch_changes_no_stream(void)
{
    struct fixture s = make_fixture();
    volatile word *gate = drop_behind_a_gate(s);
    fail_a_launch(s.second, s.x);
    fail_a_launch(cudaStreamPerThread, s.x);
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    expect_done(s.second, gate);
}

void dlopen_changes_no_stream(void)
{
    struct fixture s = make_fixture();
    volatile word *gate = drop_behind_a_gate(s);
    open_a_library();
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    expect_done(s.second, gate);
}

void dlopen_changes_no_stream_on_either_device(void)
{
    volatile word *gates[2];
    for (int device = 0; device < 2; device++) {
        MUST(cudaSetDevice(device));
        load_kernels();
        gates[device] = drop_behind_a_gate(make_fixture());
    }
    open_a_library();
    for (int device = 0; device < 2; device++) {
        MUST(cudaSetDevice(device));
        expect_done(cudaStreamPerThread, gates[device]);
    }
}

static void capture_a_launch(cudaStream_t stream, word *x)
{
    cudaGraph_t graph = NULL;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    LAUNCH(store, stream, .dst = x);
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphDestroy(graph));
}

void capture_changes_no_stream(void)
{
    struct fixture s = make_fixture();
    cudaStream_t third = blocking_stream();
    volatile word *gate = drop_behind_a_gate(s);
    capture_a_launch(s.second, s.x);
    capture_a_launch(cudaStreamPerThread, s.x);
    MUST(cudaStreamSynchronize(third));
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
    expect_done(s.second, gate);
}

void wait_for_an_event_that_is_over_changes_no_stream(void)
{
    struct fixture s = make_fixture();
    cudaEvent_t never_recorded = new_event(0);
    cudaEvent_t over = new_event(0);
    MUST(cudaEventRecord(over, s.first));
    MUST(cudaDeviceSynchronize());
    volatile word *gate = drop_behind_a_gate(s);
    MUST(cudaStreamWaitEvent(s.second, never_recorded, 0));
    MUST(cudaStreamWaitEvent(s.second, over, 0));
    expect_done(s.second, gate);
}

static void use_many_streams(void)
{
    enum {
        MANY = 70
    };
    cudaStream_t many[MANY];
    for (size_t i = 0; i < MANY; i++) {
        MUST(cudaStreamCreate(&many[i]));
        MUST(cudaStreamSynchronize(many[i]));
    }
    for (size_t i = 0; i < MANY; i++)
        MUST(cudaStreamDestroy(many[i]));
}

void new_streams_are_idle(void)
{
    struct fixture s = make_fixture();
    use_many_streams(); /* the driver waits for the device when it first makes so many */
    volatile word *gate = drop_behind_a_gate(s);
    use_many_streams();
    gate_open(gate);
}

/* `busy` has work from before a real barrier, and is then put behind a dropped one. */
static void expect_busy_stream_apart(struct fixture s, cudaStream_t busy)
{
    const volatile word *own_work_done = slow_work(busy);
    volatile word *gate = gate_close(NULL);
    LAUNCH(store, s.first, .dst = s.x);
    clear(s.x);
    open_a_library();
    MUST(cudaStreamSynchronize(busy));
    EXPECT(*own_work_done);
    expect_done(busy, gate);
}

void busy_stream_follows_no_later_barrier(void)
{
    struct fixture s = make_fixture();
    expect_busy_stream_apart(s, s.second);
    MUST(cudaDeviceSynchronize());
    expect_busy_stream_apart(s, cudaStreamPerThread);
    /* So many real barriers that the library no longer expects to drop one. */
    for (int i = 0; i < 100; i++) {
        LAUNCH(store, s.first, .dst = s.x);
        download(s.x);
    }
    expect_busy_stream_apart(s, s.second);
}

void failed_launch_follows_no_barrier(void)
{
    struct fixture s = make_fixture();
    for (int had_work = 0; had_work < 2; had_work++) {
        if (had_work)
            LAUNCH(store, s.second, .dst = s.other);
        volatile word *gate = gate_close(NULL);
        fail_a_launch(s.second, s.x);
        clear(had_work ? s.x : s.seen);
        MUST(cudaEventRecord(new_event(0), s.first));
        expect_done(s.second, gate);
        MUST(cudaDeviceSynchronize());
    }
}

/* While `phase` is odd, the stream has no work. */
static struct {
    cudaStream_t stream;
    _Atomic word phase;
} watched;

enum {
    PHASES = 1000
};

static void query_or_clear(word number)
{
    if (number == 0) {
        word *x = device_words(1);
        while (watched.phase < PHASES) {
            LAUNCH(nothing, watched.stream, .value = 0);
            MUST(cudaStreamSynchronize(watched.stream));
            watched.phase++;
            clear(x);
            MUST(cudaDeviceSynchronize());
            watched.phase++;
        }
    }
    for (word phase = 0; (phase = watched.phase) < PHASES;)
        EXPECT(cudaStreamQuery(watched.stream) == cudaSuccess || phase % 2 == 0 ||
               phase != watched.phase);
}

void other_threads_see_no_routed_write(void)
{
    watched.stream = blocking_stream();
    watched.phase = 0;
    on_threads(3, query_or_clear);
}

void call_without_a_stream_changes_none(void)
{
    struct fixture s = make_fixture();
    volatile word *gate = drop_behind_a_gate(s);
    CUresult (*advise)(CUdeviceptr, size_t, CUmem_advise, CUdevice) =
        (CUresult(*)(CUdeviceptr, size_t, CUmem_advise, CUdevice))driver_symbol("cuMemAdvise");
    EXPECT(advise((CUdeviceptr)s.x, 4, CU_MEM_ADVISE_SET_READ_MOSTLY, 0));
    expect_done(s.second, gate);
}

/* s.second is behind a dropped barrier, and nothing has waited for it since. */
static void follow_a_dropped_barrier(struct fixture s)
{
    slow_work(s.first);
    clear(s.other);
    LAUNCH(store, s.second, .dst = s.x);
}

static void follow_real_barriers(struct fixture s, int count)
{
    for (int i = 0; i < count; i++) {
        LAUNCH(store, NULL, .dst = s.other);
        LAUNCH(store, s.second, .dst = s.x);
    }
}

static void expect_apart_from_a_value_wait(cudaStream_t stream, word *flag)
{
    MUST(DRIVER(cuStreamWaitValue32)(NULL, (CUdeviceptr)flag, 1, CU_STREAM_WAIT_VALUE_EQ));
    open_a_library();
    MUST(cudaStreamSynchronize(stream));
    *(volatile word *)flag = 1;
}

void dlopen_puts_no_stream_behind_a_value_wait(void)
{
    struct fixture s = make_fixture();
    word *flag = pinned_words(1);
    follow_a_dropped_barrier(s);
    expect_apart_from_a_value_wait(s.second, flag);
}

void dlopen_after_a_real_barrier_adds_no_wait(void)
{
    struct fixture s = make_fixture();
    word *flag = pinned_words(1);
    follow_a_dropped_barrier(s);
    follow_real_barriers(s, 1);
    expect_apart_from_a_value_wait(s.second, flag);
}

void dlopen_after_many_real_barriers_adds_no_wait(void)
{
    struct fixture s = make_fixture();
    follow_a_dropped_barrier(s);
    follow_real_barriers(s, 100);
    volatile word *gate = gate_close(NULL);
    open_a_library();
    expect_done(s.second, gate);
}

static void launch_per_thread(void *target)
{
    LAUNCH(store, cudaStreamPerThread, .dst = target);
}

void per_thread_stream_stays_idle_beside_another(void)
{
    struct fixture s = make_fixture();
    launch_per_thread(s.seen);
    MUST(cudaDeviceSynchronize());
    volatile word *gate = drop_behind_a_gate(s);
    on_another_thread(launch_per_thread, s.table);
    open_a_library();
    expect_done(cudaStreamPerThread, gate);
}
