/* One thread is held in a call whose end the program can see, while another makes barriers. They
 * come after that call's work, so its stream does not answer for them. */
#include "scenario.h"
#include "sim/sim.h"

#include <pthread.h>
#include <string.h>

struct held_copy {
    pthread_t thread;
    cudaStream_t stream;
    word *dst;
    const word *src;
    size_t words;
    volatile word *gate;
};

static void *copy(void *pointer)
{
    const struct held_copy *held = pointer;
    MUST(cudaMemcpyAsync(held->dst, held->src, held->words * sizeof(word), cudaMemcpyDefault,
                         held->stream));
    return NULL;
}

static void hold(struct held_copy *held)
{
    held->gate = gate_close(held->stream);
    uint64_t before = held_calls();
    MUST(pthread_create(&held->thread, NULL, copy, held));
    await_held_call(before);
}

static void let_go(struct held_copy *held)
{
    gate_open(held->gate);
    MUST(pthread_join(held->thread, NULL));
}

static void hold_download(struct held_copy *held, const struct stage *s)
{
    *held =
        (struct held_copy){.stream = s->first, .dst = pageable_words(1), .src = s->x, .words = 1};
    LAUNCH(store, s->first, .dst = s->x, .value = 7);
    hold(held);
}

static void expect_idle(cudaStream_t stream, volatile word *gate)
{
    MUST(cudaStreamQuery(stream));
    MUST(cudaStreamSynchronize(stream));
    gate_open(gate);
}

static void expect_downloaded(struct held_copy *held, volatile word *gate)
{
    let_go(held);
    EXPECT_EQ(*held->dst, 7);
    expect_idle(held->stream, gate);
}

void held_download_follows_no_later_barrier(void)
{
    struct stage s = set_stage();
    struct held_copy held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(s.second);
    clear(s.other);
    expect_downloaded(&held, gate);
}

void held_download_follows_no_later_legacy_work(void)
{
    struct stage s = set_stage();
    struct held_copy held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(NULL);
    let_go(&held);
    LAUNCH(store, s.second, .dst = s.other);
    clear(s.other);
    LAUNCH(store, NULL, .dst = s.other);
    expect_idle(held.stream, gate);
}

void held_download_follows_no_later_write(void)
{
    struct stage s = set_stage();
    cudaStream_t third = blocking_stream();
    struct held_copy held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(s.second);
    LAUNCH(store, s.second, .dst = s.x + 1, .value = 1);
    LAUNCH(store, third, .dst = s.other);
    MUST(cudaMemset(s.x, 0, 2 * sizeof(word)));
    expect_downloaded(&held, gate);
    EXPECT_EQ(download(s.x + 1), 0);
}

static struct stage stage;
static volatile word *later_gate;
static const char *interrupted;
static void (*interruption)(void *);

static int allow(const char *symbol, const void *caller)
{
    (void)symbol, (void)caller;
    return 0;
}

static void run_interruption(const char *symbol, const void *caller, int result)
{
    (void)caller, (void)result;
    if (!strstr(symbol, interrupted))
        return;
    UNHOOKED(sim_watch)(NULL);
    on_another_thread(interruption, NULL);
}

/* Has another thread run `function` just as the next such call leaves the driver. */
static void interrupt(const char *symbol, void (*function)(void *))
{
    static const struct sim_watcher watcher = {.before = allow, .after = run_interruption};
    interrupted = symbol;
    interruption = function;
    UNHOOKED(sim_watch)(&watcher);
}

static void make_a_barrier(void *unused)
{
    (void)unused;
    later_gate = gate_close(stage.second);
    clear(stage.other);
}

static void launch_elsewhere(void *unused)
{
    (void)unused;
    LAUNCH(store, stage.second, .dst = stage.other);
}

void held_record_follows_no_later_barrier(void)
{
    stage = set_stage();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    LAUNCH(store, stage.first, .dst = stage.x);
    interrupt("cuEventRecord", make_a_barrier);
    MUST(cudaEventRecord(event, stage.first));
    MUST(cudaEventSynchronize(event));
    expect_idle(stage.first, later_gate);
}

static void expect_idle_beside_legacy_work(void)
{
    interrupt("cuLaunchKernel", launch_elsewhere);
    volatile word *gate = gate_close(NULL);
    clear(stage.other);
    LAUNCH(store, NULL, .dst = stage.table);
    expect_idle(stage.first, gate);
}

void held_synchronize_ends_earlier_work(void)
{
    stage = set_stage();
    LAUNCH(store, stage.first, .dst = stage.x);
    interrupt("cuCtxSynchronize", launch_elsewhere);
    MUST(cudaDeviceSynchronize());
    expect_idle_beside_legacy_work();
}

void held_legacy_work_follows_earlier_work(void)
{
    stage = set_stage();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaEventRecord(event, stage.first));
    MUST(cudaEventSynchronize(event));
    expect_idle_beside_legacy_work();
}

static void synchronize_beside_a_launch(void *unused)
{
    launch_elsewhere(unused); /* or the synchronise is skipped */
    interrupt("cuCtxSynchronize", launch_elsewhere);
    MUST(cudaDeviceSynchronize());
}

static int synchronize_before_a_launch(const char *symbol, const void *caller)
{
    (void)caller;
    if (strstr(symbol, "cuLaunchKernel")) {
        UNHOOKED(sim_watch)(NULL);
        on_another_thread(synchronize_beside_a_launch, NULL);
    }
    return 0;
}

void held_launch_outlives_a_synchronize(void)
{
    static const struct sim_watcher watcher = {.before = synchronize_before_a_launch};
    stage = set_stage();
    UNHOOKED(sim_watch)(&watcher);
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7, SLOWLY);
    clear(stage.table);
    LAUNCH(add, stage.second, .dst = stage.seen, .src = stage.x);
    EXPECT_EQ(download(stage.seen), 7);
}
