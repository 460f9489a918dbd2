/* Several threads in one context. */
#include "scenario.h"

#include <pthread.h>

enum {
    THREADS = 8,
    ROUNDS = 30
};

static word *shared;

static void start_slow_work(void *done)
{
    *(const volatile word **)done = slow_work(NULL);
}

void second_thread_keeps_the_wait(void)
{
    word *x = device_words(2);
    const volatile word *earlier_work_done = NULL;
    LAUNCH(store, NULL, .dst = x + 1, .value = 1);
    on_another_thread(start_slow_work, (void *)&earlier_work_done);
    upload(x, 1);
    EXPECT(*earlier_work_done);
}

static void read_in_a_non_blocking_stream(void *stream)
{
    LAUNCH(add, stream, .dst = shared + 2, .src = shared);
    let_time_pass();
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(shared + 2), 7);
}

void another_thread_pays(void)
{
    cudaStream_t stream = non_blocking_stream();
    shared = device_words(3);
    LAUNCH(store, NULL, .dst = shared, .value = 7, SLOWLY);
    upload(shared + 1, 1);
    on_another_thread(read_in_a_non_blocking_stream, stream);
}

static void read_in_own_stream(void *seen)
{
    LAUNCH(add, cudaStreamPerThread, .dst = seen, .src = shared, .value = 1);
    MUST(cudaStreamSynchronize(cudaStreamPerThread));
}

/* One handle, cudaStreamPerThread, stands for two streams here. */
void memset_orders_two_threads_own_streams(void)
{
    shared = device_words(1);
    word *seen = device_words(1);
    LAUNCH(store, cudaStreamPerThread, .dst = shared, .value = 7, SLOWLY);
    MUST(cudaMemset(shared, 0, sizeof(word)));
    on_another_thread(read_in_own_stream, seen);
    EXPECT_EQ(download(seen), 1);
}

static void upload_or_free(word number)
{
    for (word round = 0; round < ROUNDS; round++) {
        if (number % 2) {
            MUST(cudaFree(allocate(4096)));
            continue;
        }
        upload(shared + number, round);
        LAUNCH(add, NULL, .dst = shared + number + 1, .src = shared + number, .value = 1);
        EXPECT_EQ(download(shared + number + 1), round + 1);
    }
}

void uploads_race_with_frees(void)
{
    shared = device_words(4);
    on_threads(4, upload_or_free);
}

static void *wait_for_the_device(void *unused)
{
    (void)unused;
    MUST(cudaStreamSynchronize(NULL));
    return NULL;
}

/* The waiter is let go only by a call that would need any lock that it held. */
void waiting_thread_holds_no_lock(void)
{
    word *flag = device_words(1);
    word *released = device_words(2);
    cudaStream_t stream = non_blocking_stream();
    upload(released + 1, 1);
    LAUNCH(poll, NULL, .dst = released, .src = flag, .value = 1);
    pthread_t waiter;
    MUST(pthread_create(&waiter, NULL, wait_for_the_device, NULL));
    for (int i = 0; i < 10; i++)
        sched_yield();
    LAUNCH(store, stream, .dst = flag, .value = 1, SLOWLY);
    MUST(pthread_join(waiter, NULL));
    EXPECT_EQ(download(released), 1);
}

static word *buffers[THREADS];
static cudaStream_t streams[THREADS];

static void clear_and_count(word number)
{
    word *x = buffers[number];
    for (word round = 0; round < ROUNDS; round++) {
        MUST(cudaMemset(x, 0, sizeof(word)));
        LAUNCH(add, streams[number], .dst = x, .src = x, .value = round + 1, .delay_us = 20);
        LAUNCH(add, streams[number], .dst = x + 1 + round, .src = x);
        if (round % 3 == 0)
            MUST(cudaStreamSynchronize(streams[number]));
    }
}

void threads_each_clear_their_own_buffer(void)
{
    for (size_t i = 0; i < THREADS; i++) {
        buffers[i] = device_words(1 + ROUNDS);
        streams[i] = blocking_stream();
    }
    on_threads(THREADS, clear_and_count);
    for (size_t i = 0; i < THREADS; i++)
        for (word round = 0; round < ROUNDS; round++)
            EXPECT_EQ(download(buffers[i] + 1 + round), round + 1);
}
