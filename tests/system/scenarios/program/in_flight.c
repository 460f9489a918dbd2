/* Work that the other thread has seen start or end, though its call has not returned. */
#include "window.h"

enum {
    EARLIER_THREADS = 100
};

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
    expect_done(stage.first, gate);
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

static void set_the_flag_beside(void (*task)(void))
{
    begin();
    flag = pinned_words(1);
    on_other(launch_in_first);
    interrupt(LEAVING, "cuLaunchKernel", task);
    LAUNCH(store, stage.first, .dst = flag, .value = 1, SLOWLY);
    end();
}

void launch_seen_by_a_query_is_synchronized(void)
{
    set_the_flag_beside(synchronize_if_busy);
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
    set_the_flag_beside(upload_if_busy);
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
    SLICE_WORDS = PITCH / sizeof(word) * HEIGHT,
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

static word downloaded;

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
