/* Several threads in one context. */
#include "scenario.h"

#include <pthread.h>
#include <unistd.h>

enum {
    THREADS = 8,
    ROUNDS = 30
};

static word *shared;

static void start_slow_work(void *done)
{
    *(const volatile word **)done = slow_work(NULL);
}

static pthread_barrier_t both;
static void (*first_step)(void *);

static void *step_and_stay(void *argument)
{
    first_step(argument);
    pthread_barrier_wait(&both);
    pthread_barrier_wait(&both);
    return NULL;
}

/* Runs `then` while another thread, which has run `first`, is alive. */
static void beside_a_thread(void (*first)(void *), void (*then)(void *), void *argument)
{
    pthread_t thread;
    first_step = first;
    MUST(pthread_barrier_init(&both, NULL, 2));
    MUST(pthread_create(&thread, NULL, step_and_stay, argument));
    pthread_barrier_wait(&both);
    then(argument);
    pthread_barrier_wait(&both);
    MUST(pthread_join(thread, NULL));
}

static void expect_upload_waits_for(void *done)
{
    upload(shared, 1);
    EXPECT(**(const volatile word **)done);
}

void second_thread_keeps_the_wait(void)
{
    const volatile word *earlier_work_done = NULL;
    shared = device_words(2);
    LAUNCH(store, NULL, .dst = shared + 1, .value = 1);
    beside_a_thread(start_slow_work, expect_upload_waits_for, (void *)&earlier_work_done);
}

static void work_and_wait(void *unused)
{
    (void)unused;
    MUST(cudaMemset(shared, 0, sizeof(word)));
    MUST(cudaDeviceSynchronize());
}

static void expect_upload_passes_a_gate(void)
{
    volatile word *gate = gate_close(NULL);
    upload(shared, 1);
    gate_open(gate);
    EXPECT_EQ(download(shared), 1);
}

void ended_thread_keeps_no_wait(void)
{
    shared = device_words(1);
    on_another_thread(work_and_wait, NULL);
    expect_upload_passes_a_gate();
}

static void upload_after_a_while(void *unused)
{
    (void)unused;
    usleep(130000);
    expect_upload_passes_a_gate();
}

void dormant_thread_keeps_no_wait(void)
{
    shared = device_words(1);
    beside_a_thread(work_and_wait, upload_after_a_while, NULL);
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
