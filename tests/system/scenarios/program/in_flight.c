/* Work that the other thread has seen start or end, though its call has not returned. */
#include "second_thread.h"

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
    LAUNCH(add, fixture.first, .dst = flag, .src = fixture.x, .value = 1);
    expect_done(fixture.first, gate);
    end();
}

static void synchronize_if_busy(void)
{
    if (cudaStreamQuery(fixture.first) != cudaErrorNotReady)
        return;
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(*flag, 1);
}

static void launch_in_first(void)
{
    LAUNCH(store, fixture.first, .dst = fixture.x);
    MUST(cudaDeviceSynchronize());
}

static void set_the_flag_beside(void (*task)(void))
{
    begin();
    flag = pinned_words(1);
    on_other(launch_in_first);
    interrupt(LEAVING, "cuLaunchKernel", task);
    LAUNCH(store, fixture.first, .dst = flag, .value = 1, SLOWLY);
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
    fixture = make_fixture();
    for (int i = 0; i < EARLIER_THREADS; i++)
        on_another_thread(submit_once, NULL);
    on_another_thread(launch_before_a_query, NULL);
}

static void upload_if_busy(void)
{
    if (cudaStreamQuery(fixture.first) != cudaErrorNotReady)
        return;
    upload(fixture.other, 1);
    EXPECT_EQ(*flag, 1);
}

void launch_seen_by_a_query_keeps_the_next_wait(void)
{
    set_the_flag_beside(upload_if_busy);
}

static void clear_x_if_busy(void)
{
    if (cudaStreamQuery(fixture.first) != cudaErrorNotReady)
        return;
    clear(fixture.x);
    word found = 0;
    MUST(cudaMemcpyAsync(&found, fixture.x, sizeof found, cudaMemcpyDefault, fixture.second));
    EXPECT_EQ(found, 0);
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(download(fixture.x), 0);
}

void unread_launch_seen_by_a_query_precedes_a_write(void)
{
    begin();
    repeat_in_first();
    MUST(cudaDeviceSynchronize());
    set_in_second();
    interrupt(LEAVING, "cuLaunchKernel", clear_x_if_busy);
    LAUNCH(store, fixture.first, .dst = fixture.x, .value = 7, SLOWLY);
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
    if (cudaStreamQuery(fixture.first) == cudaErrorNotReady)
        set_a_slice();
}

void launch_seen_by_a_query_precedes_a_slice(void)
{
    begin();
    box = device_words((size_t)SLICES * SLICE_WORDS);
    word *last = box + (size_t)(SLICES - 1) * SLICE_WORDS;
    on_other(set_slices_behind_a_gate);
    interrupt(LEAVING, "cuLaunchKernel", set_a_slice_if_busy);
    LAUNCH(store, fixture.first, .dst = last, .value = 7);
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
    MUST(launch_grid(KERNEL_poll, false, (unsigned)room / THREADS, THREADS, apart,
                     (struct kernel_args){.dst = fixture.seen, .src = box, .value = 1}));
    MUST(cudaStreamSynchronize(apart));
    EXPECT_EQ(download(fixture.seen), 1);
    end();
}

static word downloaded;

static void follow_the_address_once_sent(void)
{
    word *found = NULL;
    MUST(cudaMemcpyAsync(&found, fixture.table, sizeof found, cudaMemcpyDefault, fixture.first));
    EXPECT(found == fixture.x);
    LAUNCH(store_through, fixture.first, .src = fixture.table, .value = 7, SLOWLY);
    clear(fixture.other);
    LAUNCH(add, fixture.second, .dst = fixture.seen, .src = fixture.x);
    MUST(cudaMemcpyAsync(&downloaded, fixture.seen, sizeof(word), cudaMemcpyDefault,
                         fixture.second));
}

void address_seen_to_arrive_counts(void)
{
    begin();
    interrupt(LEAVING, "cuMemcpy", follow_the_address_once_sent);
    MUST(cudaMemcpyAsync(fixture.table, &fixture.x, sizeof fixture.x, cudaMemcpyDefault,
                         fixture.first));
    EXPECT_EQ(downloaded, 7);
    end();
}
