/* A memset or small upload is a barrier between blocking streams. Where it is dropped, what the
 * program relied on has to stay in order. */
#include "scenario.h"

#include <dlfcn.h>

static void expect_overlap(void (*write)(word *))
{
    struct fixture s = make_fixture();
    volatile word *gate = gate_close(s.first);
    write(s.x);
    LAUNCH(add, s.second, .dst = s.seen, .src = s.x, .value = 1);
    await(slow_work(s.second));
    gate_open(gate);
    EXPECT_EQ(download(s.seen), download(s.x) + 1);
}

static void upload_seven(word *x)
{
    upload(x, 7);
}

void memset_is_no_barrier(void)
{
    expect_overlap(clear);
}

void upload_is_no_barrier(void)
{
    expect_overlap(upload_seven);
}

void pinned_copies_overlap(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(2);
    pinned[0] = 6;
    volatile word *gate = gate_close(s.first);
    MUST(cudaMemcpyAsync(s.other, pinned, sizeof(word), cudaMemcpyHostToDevice, s.second));
    clear(s.x);
    LAUNCH(mix, s.second, .dst = s.x, .src = s.other);
    MUST(cudaMemcpyAsync(pinned + 1, s.x, sizeof(word), cudaMemcpyDeviceToHost, s.second));
    await(pinned + 1);
    gate_open(gate);
    EXPECT_EQ(pinned[1], 42);
}

void slices_overlap(void)
{
    struct fixture s = make_fixture();
    word *whole = device_words(1024);
    LAUNCH(store, s.first, .dst = whole, .value = 1);
    volatile word *gate = gate_close(s.first);
    LAUNCH(store, s.first, .dst = whole, .value = 2);
    MUST(cudaMemset(whole + 512, 1, 256));
    LAUNCH(add, s.second, .dst = whole + 512, .src = whole + 512, .value = 1);
    await(slow_work(s.second));
    gate_open(gate);
    EXPECT_EQ(download(whole + 512), 0x01010102);
}

void memset_is_a_barrier(void)
{
    struct fixture s = make_fixture();
    const volatile word *earlier_work_done = slow_work(s.first);
    clear(s.other);
    await(slow_work(s.second));
    EXPECT(*earlier_work_done);

    LAUNCH(write_variable, s.first, .value = 7, SLOWLY);
    clear(s.other);
    LAUNCH(read_variable, s.second, .dst = s.seen);
    EXPECT_EQ(download(s.seen), 7);
}

/* After writes that gain nothing, launches go unread for a while, and so keep barriers. */
void routing_resumes_after_a_back_off(void)
{
    enum {
        ROUNDS = 200
    };
    struct fixture s = make_fixture();
    word *pinned = pinned_words(1);
    for (int round = 0; round < ROUNDS; round++) {
        LAUNCH(store, s.first, .dst = s.other, .value = 1);
        MUST(cudaLaunchHostFunc(s.first, set_word, pinned));
        clear(s.x);
    }
    MUST(cudaDeviceSynchronize());
    memset_is_a_barrier();
    for (int round = 0; round < ROUNDS; round++) {
        LAUNCH(store, s.first, .dst = s.other, .value = 1);
        clear(s.x);
    }
    MUST(cudaDeviceSynchronize());
    expect_overlap(clear);
}

void each_stream_gets_its_own_memset(void)
{
    enum {
        STREAMS = 8,
        ROUNDS = 4
    };
    cudaStream_t streams[STREAMS];
    word *buffers[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) {
        streams[i] = blocking_stream();
        buffers[i] = device_words(1 + ROUNDS);
    }
    for (word round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < STREAMS; i++) {
            word *x = buffers[i];
            MUST(cudaMemset(x, (int)round, sizeof(word)));
            LAUNCH(add, streams[i], .dst = x + 1 + round, .src = x, .value = i, .delay_us = 200);
        }
    }
    for (word round = 0; round < ROUNDS; round++)
        for (word i = 0; i < STREAMS; i++)
            EXPECT_EQ(download(buffers[i] + 1 + round), round * 0x01010101 + i);
}

/* Whichever stream the API names, a write neither sticks behind it nor loses its order. */
void chosen_stream_changes_no_order(void)
{
    void (*choose)(cudaStream_t) =
        (void (*)(cudaStream_t))dlsym(RTLD_DEFAULT, "asyncfill_stream_set");
    EXPECT(choose);
    struct fixture s = make_fixture();
    cudaStream_t choices[] = {s.first, s.second, blocking_stream(), non_blocking_stream()};
    for (int i = 0; i < 4; i++) {
        choose(choices[i]);
        LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
        MUST(cudaMemset(s.x, i, sizeof(word)));
        LAUNCH(add, s.second, .dst = s.seen, .src = s.x);
        EXPECT_EQ(download(s.seen), 0x01010101 * i);
    }
    volatile word *gate = gate_close(choices[3]);
    clear(s.x);
    EXPECT_EQ(download(s.x), 0);
    gate_open(gate);
    choose(NULL);
}

void write_waits_for_earlier_kernels(void)
{
    struct fixture s = make_fixture();
    cudaStream_t third = blocking_stream();
    LAUNCH(add, s.first, .dst = s.seen, .src = s.x, .value = 1, SLOWLY);
    LAUNCH(add, s.second, .dst = s.other, .src = s.x, .value = 2, .delay_us = 2 * SLOW_US);
    LAUNCH(store, third, .dst = s.table);
    MUST(cudaMemset(s.x, 1, sizeof(word)));
    EXPECT_EQ(download(s.seen), 1);
    EXPECT_EQ(download(s.other), 2);
}

void write_waits_for_the_legacy_stream(void)
{
    struct fixture s = make_fixture();
    LAUNCH(store, s.first, .dst = s.other);
    LAUNCH(store, NULL, .dst = s.x, .value = 7, SLOWLY);
    clear(s.x);
    LAUNCH(add, NULL, .dst = s.seen, .src = s.x, .value = 1);
    EXPECT_EQ(download(s.seen), 1);
}

void write_stays_between_copies_of_its_bytes(void)
{
    struct fixture s = make_fixture();
    slow_work(s.first);
    MUST(cudaMemcpyAsync(s.seen, s.x, 4 * sizeof(word), cudaMemcpyDeviceToDevice, s.first));
    LAUNCH(store, s.second, .dst = s.table);
    MUST(cudaMemset(s.x + 2, 1, sizeof(word)));
    MUST(cudaMemcpyAsync(s.other, s.x, 4 * sizeof(word), cudaMemcpyDeviceToDevice, s.second));
    EXPECT_EQ(download(s.seen + 2), 0);
    EXPECT_EQ(download(s.other + 2), 0x01010101);
}

void later_kernels_wait_for_the_write(void)
{
    struct fixture s = make_fixture();
    cudaStream_t third = blocking_stream();
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    MUST(cudaMemset(s.x, 1, sizeof(word)));
    LAUNCH(add, s.second, .dst = s.seen, .src = s.x);
    LAUNCH(add, third, .dst = s.other, .src = s.x);
    EXPECT_EQ(download(s.seen), 0x01010101);
    EXPECT_EQ(download(s.other), 0x01010101);
}

void writes_stay_in_order(void)
{
    struct fixture s = make_fixture();
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    MUST(cudaMemset(s.x, 1, 2 * sizeof(word)));
    LAUNCH(store, s.second, .dst = s.other);
    MUST(cudaMemset(s.x + 1, 2, 2 * sizeof(word)));
    upload(s.x + 2, 3);
    EXPECT_EQ(download(s.x), 0x01010101);
    EXPECT_EQ(download(s.x + 1), 0x02020202);
    EXPECT_EQ(download(s.x + 2), 3);
}

void non_blocking_streams_take_no_part(void)
{
    struct fixture s = make_fixture();
    cudaStream_t apart = non_blocking_stream();
    LAUNCH(store, s.first, .dst = s.other);
    LAUNCH(poll, apart, .dst = s.seen, .src = s.x, .value = 0x01010101);
    MUST(cudaMemset(s.x, 1, sizeof(word)));
    MUST(cudaStreamSynchronize(apart));
    EXPECT_EQ(download(s.seen), 1);

    volatile word *gate = gate_close(s.first);
    LAUNCH(store, s.first, .dst = s.x);
    clear(s.x);
    LAUNCH(store, apart, .dst = s.x + 1);
    await(slow_work(apart));
    gate_open(gate);
}

/* Both kernels come after the barrier, so nothing ordered them, and one waits for the other. */
void nothing_waits_for_work_after_the_barrier(void)
{
    struct fixture s = make_fixture();
    LAUNCH(store, s.first, .dst = s.x + 1, .value = 1, SLOWLY);
    clear(s.other);
    LAUNCH(poll, s.first, .dst = s.seen, .src = s.x, .value = 1);
    LAUNCH(store, s.second, .dst = s.x, .value = 1);
    EXPECT_EQ(download(s.seen), 1);
}

void making_good_waits_for_no_later_work(void)
{
    struct fixture s = make_fixture();
    slow_work(s.first);
    clear(s.other);
    volatile word *gate = gate_close(s.first);
    LAUNCH(store, s.second, .dst = s.x);
    MUST(cudaStreamSynchronize(s.second));
    gate_open(gate);
}

/* An event recorded in s.first only when the debt is paid would be behind the gate. */
void routed_debt_waits_for_no_later_work(void)
{
    struct fixture s = make_fixture();
    cudaStream_t apart = non_blocking_stream();
    LAUNCH(store, s.first, .dst = s.table);
    LAUNCH(store, NULL, .dst = s.seen);
    LAUNCH(store, s.second, .dst = s.other);
    upload(s.x, 7);
    volatile word *gate = gate_close(NULL);
    MUST(cudaStreamQuery(apart));
    gate_open(gate);
}

/* Drops a barrier between slow work in s.first and a kernel in s.second. */
static const volatile word *drop_a_barrier(struct fixture s)
{
    const volatile word *earlier_work_done = slow_work(s.first);
    clear(s.other);
    LAUNCH(store, s.second, .dst = s.x);
    return earlier_work_done;
}

void synchronise_covers_the_barrier(void)
{
    struct fixture s = make_fixture();
    const volatile word *earlier_work_done = drop_a_barrier(s);
    MUST(cudaStreamSynchronize(s.second));
    EXPECT(*earlier_work_done);

    earlier_work_done = drop_a_barrier(s);
    word seen = 0;
    MUST(cudaMemcpyAsync(&seen, s.x, sizeof seen, cudaMemcpyDeviceToHost, s.second));
    EXPECT(*earlier_work_done);
}

void query_covers_the_barrier(void)
{
    struct fixture s = make_fixture();
    const volatile word *earlier_work_done = drop_a_barrier(s);
    cudaError_t state = cudaErrorNotReady;
    while (state == cudaErrorNotReady)
        state = cudaStreamQuery(s.second);
    MUST(state);
    EXPECT(*earlier_work_done);
}

void event_covers_the_barrier(void)
{
    struct fixture s = make_fixture();
    cudaStream_t apart = non_blocking_stream();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    clear(s.other);
    MUST(cudaEventRecord(event, s.second));
    MUST(cudaStreamWaitEvent(apart, event, 0));
    LAUNCH(add, apart, .dst = s.seen, .src = s.x);
    MUST(cudaStreamSynchronize(apart));
    EXPECT_EQ(download(s.seen), 7);
}

static void copy_word(void *words)
{
    volatile word *pair = words;
    pair[1] = pair[0];
}

void host_function_comes_after_the_barrier(void)
{
    struct fixture s = make_fixture();
    word *pinned = pinned_words(2);
    LAUNCH(store, s.first, .dst = pinned, .value = 7, SLOWLY);
    clear(s.other);
    MUST(cudaLaunchHostFunc(s.second, copy_word, pinned));
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(pinned[1], 7);
}
