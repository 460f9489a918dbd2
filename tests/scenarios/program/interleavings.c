/* A second thread acts between the library's note of a call and the driver's, or between the
 * driver's return and the library's. */
#include "scenario.h"
#include "sim/sim.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

enum {
    EARLIER_THREADS = 100,
    /* Enough that the library stops reading them, and repeats go straight on. */
    UNREAD_LAUNCHES = 1100
};

static struct stage stage;
static volatile word *gate;
static const volatile word *done;

/* Looked up once, since the look-up's dlopen would make the dropped barriers good. */
static __typeof__(&sim_watch) watch;

/* The other thread lasts, since it has a default stream and repeats of its own. */
static struct {
    pthread_t thread;
    sem_t asked, answered;
    void (*task)(void);
    bool owes_answer;
} other;

static void answer(void)
{
    if (other.owes_answer)
        MUST(sem_post(&other.answered));
    other.owes_answer = false;
}

static void *serve(void *unused)
{
    while (sem_wait(&other.asked) == 0 && other.task) {
        other.owes_answer = true;
        other.task();
        answer();
    }
    return unused;
}

static void on_other(void (*task)(void))
{
    other.task = task;
    MUST(sem_post(&other.asked));
    MUST(task ? sem_wait(&other.answered) : pthread_join(other.thread, NULL));
}

static void begin(void)
{
    stage = set_stage();
    watch = UNHOOKED(sim_watch);
    MUST(sem_init(&other.asked, 0, 0));
    MUST(sem_init(&other.answered, 0, 0));
    MUST(pthread_create(&other.thread, NULL, serve, NULL));
}

static void end(void)
{
    on_other(NULL);
}

enum moment {
    ENTERING,
    LEAVING
};

static struct {
    enum moment moment;
    const char *symbol;
    void (*task)(void);
} window;

static void use_window(enum moment moment, const char *symbol)
{
    if (moment != window.moment || !strstr(symbol, window.symbol))
        return;
    watch(NULL);
    on_other(window.task);
}

static int entering(const char *symbol, const void *caller)
{
    (void)caller;
    use_window(ENTERING, symbol);
    return 0;
}

static void leaving(const char *symbol, const void *caller, int result)
{
    (void)caller, (void)result;
    use_window(LEAVING, symbol);
}

/* Has the other thread run `task` as the next such call enters or leaves the driver. */
static void interrupt(enum moment moment, const char *symbol, void (*task)(void))
{
    static const struct sim_watcher watcher = {.before = entering, .after = leaving};
    window.moment = moment;
    window.symbol = symbol;
    window.task = task;
    watch(&watcher);
}

static void expect_idle(cudaStream_t stream)
{
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaStreamQuery(stream));
    gate_open(gate);
}

static void expect_done_after(cudaStream_t stream)
{
    MUST(cudaStreamSynchronize(stream));
    EXPECT(*done);
}

static void launch_in_legacy(void)
{
    LAUNCH(store, NULL, .dst = stage.table);
}

static void open_a_library(void)
{
    EXPECT(dlopen("libm.so.6", RTLD_NOW));
}

static void fail_a_launch(cudaStream_t stream)
{
    EXPECT(
        kit_launch_grid(KERNEL_store, false, 1, 4096, stream, (struct arguments){.dst = stage.x}));
    cudaGetLastError();
}

/* The second stream's gate is before the barrier, and shares memory with the first stream. */
static void make_a_barrier(void)
{
    gate = gate_close(stage.second);
    LAUNCH(store, stage.second, .dst = stage.x + 1);
    clear(stage.other);
}

/* ---- What a stream answers for ---- */

void launch_beside_legacy_work_follows_its_barrier(void)
{
    begin();
    done = slow_work(stage.second);
    clear(stage.other);
    interrupt(LEAVING, "cuLaunchKernel", launch_in_legacy);
    LAUNCH(store, stage.first, .dst = stage.x);
    expect_done_after(stage.first);
    end();
}

void wait_for_an_event_that_is_over_forgets_no_barrier(void)
{
    stage = set_stage();
    cudaEvent_t never_recorded = new_event(0);
    done = slow_work(stage.second);
    clear(stage.other);
    LAUNCH(store, stage.first, .dst = stage.x);
    launch_in_legacy();
    MUST(cudaStreamWaitEvent(stage.first, never_recorded, 0));
    expect_done_after(stage.first);
}

static void gate_second_and_clear(void)
{
    gate = gate_close(stage.second);
    clear(stage.other);
}

void record_follows_no_later_barrier(void)
{
    begin();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    LAUNCH(store, stage.first, .dst = stage.x);
    interrupt(LEAVING, "cuEventRecord", gate_second_and_clear);
    MUST(cudaEventRecord(event, stage.first));
    MUST(cudaEventSynchronize(event));
    expect_idle(stage.first);
    end();
}

static void launch_in_second(void)
{
    LAUNCH(store, stage.second, .dst = stage.other);
}

static void expect_idle_beside_legacy_work(void)
{
    interrupt(LEAVING, "cuLaunchKernel", launch_in_second);
    gate = gate_close(NULL);
    clear(stage.other);
    launch_in_legacy();
    expect_idle(stage.first);
}

void synchronize_beside_a_launch_ends_earlier_work(void)
{
    begin();
    LAUNCH(store, stage.first, .dst = stage.x);
    interrupt(LEAVING, "cuCtxSynchronize", launch_in_second);
    MUST(cudaDeviceSynchronize());
    expect_idle_beside_legacy_work();
    end();
}

void legacy_work_beside_a_launch_follows_earlier_work(void)
{
    begin();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaEventRecord(event, stage.first));
    MUST(cudaEventSynchronize(event));
    expect_idle_beside_legacy_work();
    end();
}

static word downloaded;

static void *download_from_first(void *unused)
{
    MUST(cudaMemcpyAsync(&downloaded, stage.x, sizeof(word), cudaMemcpyDefault, stage.first));
    return unused;
}

/* The value shows that the download came before the launch, and so before the barrier. */
void download_before_a_launch_follows_no_later_barrier(void)
{
    stage = set_stage();
    pthread_t thread;
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7);
    volatile word *holds_download = gate_close(stage.first);
    uint64_t before = held_calls();
    MUST(pthread_create(&thread, NULL, download_from_first, NULL));
    await_held_call(before);
    LAUNCH(store, stage.first, .dst = stage.x, .value = 8);
    make_a_barrier();
    gate_open(holds_download);
    MUST(pthread_join(thread, NULL));
    EXPECT_EQ(downloaded, 7);
    expect_idle(stage.first);
}

/* ---- Work that the other thread has seen start or end, though its call has not returned ---- */

static word *flag;

static void make_a_barrier_after_the_flag(void)
{
    await(flag);
    make_a_barrier();
}

void launch_seen_to_end_follows_no_later_barrier(void)
{
    begin();
    flag = pinned_words(1);
    interrupt(LEAVING, "cuLaunchKernel", make_a_barrier_after_the_flag);
    LAUNCH(add, stage.first, .dst = flag, .src = stage.x, .value = 1);
    expect_idle(stage.first);
    end();
}

static void synchronize_if_busy(void)
{
    if (cudaStreamQuery(stage.first) != cudaErrorNotReady)
        return;
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(*flag, 1);
}

static void launch_in_first(void)
{
    LAUNCH(store, stage.first, .dst = stage.x);
    MUST(cudaDeviceSynchronize());
}

void launch_seen_by_a_query_is_synchronized(void)
{
    begin();
    flag = pinned_words(1);
    on_other(launch_in_first);
    interrupt(LEAVING, "cuLaunchKernel", synchronize_if_busy);
    LAUNCH(store, stage.first, .dst = flag, .value = 1, SLOWLY);
    end();
}

static void submit_once(void *unused)
{
    (void)unused;
    launch_in_first();
}

static void launch_before_a_query(void *unused)
{
    (void)unused;
    launch_seen_by_a_query_is_synchronized();
}

/* The library marks the calls of a process's later threads in another way. */
void late_launch_seen_by_a_query_is_synchronized(void)
{
    stage = set_stage();
    for (int i = 0; i < EARLIER_THREADS; i++)
        on_another_thread(submit_once, NULL);
    on_another_thread(launch_before_a_query, NULL);
}

static void upload_if_busy(void)
{
    if (cudaStreamQuery(stage.first) != cudaErrorNotReady)
        return;
    upload(stage.other, 1);
    EXPECT_EQ(*flag, 1);
}

void launch_seen_by_a_query_keeps_the_next_wait(void)
{
    begin();
    flag = pinned_words(1);
    on_other(launch_in_first);
    interrupt(LEAVING, "cuLaunchKernel", upload_if_busy);
    LAUNCH(store, stage.first, .dst = flag, .value = 1, SLOWLY);
    end();
}

static void repeat_in_first(void)
{
    for (int i = 0; i < UNREAD_LAUNCHES; i++)
        LAUNCH(nothing, stage.first, .value = 0);
}

static void set_in_second(void)
{
    MUST(cudaMemsetAsync(stage.seen, 0, sizeof(word), stage.second));
}

static void clear_x_if_busy(void)
{
    if (cudaStreamQuery(stage.first) != cudaErrorNotReady)
        return;
    clear(stage.x);
    word found = 0;
    MUST(cudaMemcpyAsync(&found, stage.x, sizeof found, cudaMemcpyDefault, stage.second));
    EXPECT_EQ(found, 0);
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(download(stage.x), 0);
}

void unread_launch_seen_by_a_query_precedes_a_write(void)
{
    begin();
    repeat_in_first();
    MUST(cudaDeviceSynchronize());
    set_in_second();
    interrupt(LEAVING, "cuLaunchKernel", clear_x_if_busy);
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7, SLOWLY);
    end();
}

enum {
    PITCH = 512,
    WIDTH = 16,
    HEIGHT = 64,
    SLICE_WORDS = PITCH * HEIGHT / sizeof(word),
    SLICES = 8
};

static word *box;
static size_t slices_set;

static void set_a_slice(void)
{
    MUST(cudaMemset2D(box + slices_set++ * SLICE_WORDS, PITCH, 1, WIDTH, HEIGHT));
}

static void set_slices_behind_a_gate(void)
{
    gate = gate_close(NULL);
    for (slices_set = 0; slices_set < SLICES - 1;)
        set_a_slice();
}

static void set_a_slice_if_busy(void)
{
    if (cudaStreamQuery(stage.first) == cudaErrorNotReady)
        set_a_slice();
}

void launch_seen_by_a_query_precedes_a_slice(void)
{
    begin();
    box = device_words((size_t)SLICES * SLICE_WORDS);
    word *last = box + (size_t)(SLICES - 1) * SLICE_WORDS;
    on_other(set_slices_behind_a_gate);
    interrupt(LEAVING, "cuLaunchKernel", set_a_slice_if_busy);
    LAUNCH(store, stage.first, .dst = last, .value = 7);
    gate_open(gate);
    EXPECT_EQ(slices_set, SLICES);
    EXPECT_EQ(download(last), 0x01010101);
    end();
}

static cudaStream_t apart;

/* No memset writes an element of three words, so only a kernel could fill it. */
static void upload_a_pattern_if_busy(void)
{
    word *source = pageable_words(MIB_WORDS);
    for (word i = 0; i < MIB_WORDS; i++)
        source[i] = i % 3 + 1;
    EXPECT_EQ(cudaStreamQuery(apart), cudaErrorNotReady);
    let_time_pass();
    MUST(cudaMemcpy(box, source, MIB - sizeof(word), cudaMemcpyHostToDevice));
}

/* The polling kernel leaves no room for another, so only a copy engine can release it. */
void upload_beside_a_launch_needs_no_sm(void)
{
    enum {
        THREADS = 256
    };
    begin();
    box = device_words(MIB_WORDS);
    apart = non_blocking_stream();
    int room = device_attribute(cudaDevAttrMultiProcessorCount) *
               device_attribute(cudaDevAttrMaxThreadsPerMultiProcessor);
    interrupt(LEAVING, "cuLaunchKernel", upload_a_pattern_if_busy);
    MUST(kit_launch_grid(KERNEL_poll, false, (unsigned)room / THREADS, THREADS, apart,
                         (struct arguments){.dst = stage.seen, .src = box, .value = 1}));
    MUST(cudaStreamSynchronize(apart));
    EXPECT_EQ(download(stage.seen), 1);
    end();
}

static void follow_the_address_once_sent(void)
{
    word *found = NULL;
    MUST(cudaMemcpyAsync(&found, stage.table, sizeof found, cudaMemcpyDefault, stage.first));
    EXPECT(found == stage.x);
    LAUNCH(store_through, stage.first, .src = stage.table, .value = 7, SLOWLY);
    clear(stage.other);
    LAUNCH(add, stage.second, .dst = stage.seen, .src = stage.x);
    MUST(cudaMemcpyAsync(&downloaded, stage.seen, sizeof(word), cudaMemcpyDefault, stage.second));
}

void address_seen_to_arrive_counts(void)
{
    begin();
    interrupt(LEAVING, "cuMemcpy", follow_the_address_once_sent);
    MUST(cudaMemcpyAsync(stage.table, &stage.x, sizeof stage.x, cudaMemcpyDefault, stage.first));
    EXPECT_EQ(downloaded, 7);
    end();
}

/* ---- Repeats that land behind a stream's own marker ---- */

static void work_in_first(void)
{
    done = slow_work(stage.first);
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
    static const struct sim_watcher watcher = {.before = entering, .after = answer_once_launched};
    watch(&watcher);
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
    watch(NULL);
    if (!done)
        on_other(work_in_first);
    clear(stage.other);
    MUST(cudaEventRecord(new_event(0), stage.second));
    expect_done_after(stage.first);
    end();
}

void repeat_after_dlopen_is_synchronized(void)
{
    stage = set_stage();
    repeat_in_first();
    open_a_library();
    work_in_first();
    clear(stage.other);
    LAUNCH(store, stage.second, .dst = stage.x);
    clear(stage.other);
    open_a_library();
    expect_done_after(stage.first);
}

/* ---- Per-thread streams ---- */

static void work_per_thread(void)
{
    done = slow_work(cudaStreamPerThread);
}

static void fail_and_synchronize_per_thread(void)
{
    fail_a_launch(cudaStreamPerThread);
    expect_done_after(cudaStreamPerThread);
}

void per_thread_work_beside_a_write_is_synchronized(void)
{
    begin();
    LAUNCH(store, stage.first, .dst = stage.x);
    interrupt(LEAVING, "cuMemset", work_per_thread);
    clear(stage.other);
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
    watch(NULL);
    on_another_thread(launch_on_a_third_thread, NULL);
}

static void synchronize_between_launches(void)
{
    static const struct sim_watcher watcher = {.before = entering,
                                               .after = launch_as_synchronize_ends};
    launch_in_second();
    window.moment = LEAVING; /* nothing more is interrupted as it enters */
    watch(&watcher);
    MUST(cudaDeviceSynchronize());
}

void launch_outlives_a_synchronize(void)
{
    begin();
    interrupt(ENTERING, "cuLaunchKernel", synchronize_between_launches);
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7, SLOWLY);
    clear(stage.table);
    LAUNCH(add, stage.second, .dst = stage.seen, .src = stage.x);
    EXPECT_EQ(download(stage.seen), 7);
    end();
}

static void synchronize_beside_a_launch(void)
{
    launch_in_second();
    MUST(cudaDeviceSynchronize());
}

static void synchronize_first(void)
{
    MUST(cudaStreamSynchronize(stage.first));
}

static void query_legacy(void)
{
    cudaStreamQuery(NULL);
}

static void replace_a_stream(void)
{
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreate(&stream));
    LAUNCH(store, stream, .dst = stage.table);
    MUST(cudaStreamDestroy(stream));
}

static void clear_other(void)
{
    clear(stage.other);
}

static void upload_other(void)
{
    upload(stage.other, 1);
}

static void download_other(void)
{
    word value = 0;
    MUST(cudaMemcpyAsync(&value, stage.other, sizeof value, cudaMemcpyDefault, stage.first));
}

static void record_in_first(void)
{
    MUST(cudaEventRecord(new_event(0), stage.first));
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
    LAUNCH(add, stage.second, .dst = stage.x + 1, .src = stage.x);
    MUST(cudaMemcpyAsync(&found, stage.x + 1, sizeof found, cudaMemcpyDefault, stage.second));
    EXPECT_EQ(found, value);
}

static void set_between_kernels(enum moment moment, void (*task)(void))
{
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7, SLOWLY);
    interrupt(moment, "cuMemset", task);
    MUST(cudaMemset(stage.x, 1, sizeof(word)));
    expect_x_in_second(0x01010101);
}

void memset_keeps_its_order_beside_any_call(void)
{
    beside_every_call(set_between_kernels);
}

static void upload_between_kernels(enum moment moment, void (*task)(void))
{
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7, SLOWLY);
    done = slow_work(stage.second);
    const volatile word *earlier_work_done = done;
    interrupt(moment, "cuMemcpy", task);
    upload(stage.x, 9);
    cudaStreamQuery(stage.first);
    EXPECT(*earlier_work_done);
    expect_x_in_second(9);
}

void upload_keeps_its_order_beside_any_call(void)
{
    beside_every_call(upload_between_kernels);
}

static void launch_between_barriers(enum moment moment, void (*task)(void))
{
    LAUNCH(store, stage.second, .dst = stage.x, .value = 7, SLOWLY);
    clear(stage.table + 1);
    interrupt(moment, "cuLaunchKernel", task);
    LAUNCH(add, stage.first, .dst = stage.x, .src = stage.x, .value = 1, SLOWLY);
    clear(stage.table + 1);
    expect_x_in_second(8);
}

void launch_keeps_its_order_beside_any_call(void)
{
    beside_every_call(launch_between_barriers);
}

static void synchronize_after_a_barrier(enum moment moment, void (*task)(void))
{
    const volatile word *earlier_work_done = slow_work(stage.second);
    clear(stage.x);
    const volatile word *own_work_done = slow_work(stage.first);
    interrupt(moment, "Synchronize", task);
    MUST(cudaStreamSynchronize(stage.first));
    EXPECT(*earlier_work_done && *own_work_done);
    LAUNCH(store, stage.first, .dst = stage.x, .value = 7, SLOWLY);
    clear(stage.table + 1);
    expect_x_in_second(7);
}

void synchronize_keeps_its_order_beside_any_call(void)
{
    beside_every_call(synchronize_after_a_barrier);
}
