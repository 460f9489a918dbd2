/* Explicit synchronises: skipped when idle, and otherwise only on request. */
#include "scenario.h"

void idle_waits_return(void)
{
    word *x = device_words(1);
    cudaStream_t stream = blocking_stream();
    for (word round = 0; round < 5; round++) {
        LAUNCH(store, stream, .dst = x, .value = round);
        EXPECT_EQ(download(x), round);
        MUST(cudaStreamSynchronize(stream));
        MUST(cudaDeviceSynchronize());
        MUST(cudaDeviceSynchronize());
    }
}

void busy_waits_still_wait(void)
{
    word *x = device_words(1);
    cudaStream_t streams[] = {NULL, blocking_stream(), non_blocking_stream(), cudaStreamPerThread};
    for (size_t i = 0; i < 4; i++) {
        const volatile word *done = slow_work(streams[i]);
        MUST(cudaStreamSynchronize(streams[i]));
        EXPECT(*done);

        done = slow_work(streams[i]);
        upload(x, 1);
        MUST(cudaDeviceSynchronize());
        EXPECT(*done);

        done = slow_work(streams[i]);
        download(x);
        MUST(cudaDeviceSynchronize());
        EXPECT(*done);
    }
}

void stream_that_only_waits_is_not_idle(void)
{
    cudaStream_t working = non_blocking_stream();
    cudaStream_t waiting = blocking_stream();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaDeviceSynchronize());
    const volatile word *done = slow_work(working);
    MUST(cudaEventRecord(event, working));
    MUST(cudaStreamWaitEvent(waiting, event, 0));
    MUST(cudaStreamSynchronize(waiting));
    EXPECT(*done);
}

void destroyed_stream_is_not_idle(void)
{
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    MUST(cudaDeviceSynchronize());
    const volatile word *done = slow_work(stream);
    MUST(cudaStreamDestroy(stream));
    MUST(cudaDeviceSynchronize());
    EXPECT(*done);
}

void synchronises_do_not_wait(void)
{
    word *x = device_words(1);
    volatile word *gate = gate_close(NULL);
    for (word round = 0; round < 3; round++) {
        LAUNCH(add, NULL, .dst = x, .src = x, .value = 1);
        MUST(cudaDeviceSynchronize());
    }
    gate_open(gate);
    EXPECT_EQ(download(x), 3);
}

/* Each kernel is in another stream than the last, and only the host's waits order them. */
void synchronises_still_order_streams(void)
{
    word *x = device_words(1);
    cudaStream_t streams[] = {blocking_stream(), blocking_stream(), non_blocking_stream()};
    word expected = 0;
    for (word round = 0; round < 12; round++) {
        cudaStream_t stream = streams[round % 3];
        LAUNCH(mix, stream, .dst = x, .src = x, .value = round, .delay_us = 1200 - 100 * round);
        MUST(round / 3 % 2 ? cudaDeviceSynchronize() : cudaStreamSynchronize(stream));
        expected = expected * 38 + round;
    }
    EXPECT_EQ(download(x), expected);
}

void device_synchronise_covers_non_blocking_streams(void)
{
    word *x = device_words(1);
    LAUNCH(store, non_blocking_stream(), .dst = x, .value = 7, SLOWLY);
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(download(x), 7);
}

void synchronise_shows_pinned_results(void)
{
    word *pinned = pinned_words(1);
    LAUNCH(store, NULL, .dst = pinned, .value = 7, SLOWLY);
    MUST(cudaDeviceSynchronize());
    EXPECT_EQ(*pinned, 7);
}

/* A marker in the legacy stream would put the releasing kernel behind the polling one. */
void stream_synchronise_adds_no_barrier(void)
{
    word *flag = device_words(1);
    word *released = device_words(1);
    cudaStream_t polling = blocking_stream();
    cudaStream_t working = blocking_stream();
    LAUNCH(poll, polling, .dst = released, .src = flag, .value = 1);
    slow_work(working);
    MUST(cudaStreamSynchronize(working));
    LAUNCH(store, working, .dst = flag, .value = 1);
    EXPECT_EQ(download(released), 1);
}

/* A synchronise gives back what a pool holds above its release threshold, which is 0. */
void idle_wait_trims_a_pool(void)
{
    word *x = device_words(1);
    cudaMemPool_t pool = NULL;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    for (int whole_device = 0; whole_device < 2; whole_device++) {
        void *memory = NULL;
        uint64_t held = 1;
        MUST(cudaMallocAsync(&memory, (size_t)64 * MIB, NULL));
        MUST(cudaFreeAsync(memory, NULL));
        download(x);
        MUST(whole_device ? cudaDeviceSynchronize() : cudaStreamSynchronize(NULL));
        MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &held));
        EXPECT_EQ(held, 0);
    }
}

/* The skipped wait was a copy's, which trims nothing. */
void paying_trims_no_pool(void)
{
    word *x = device_words(1);
    cudaMemPool_t pool = NULL;
    void *memory = NULL;
    uint64_t held = 0;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    MUST(cudaMallocAsync(&memory, (size_t)64 * MIB, NULL));
    MUST(cudaFreeAsync(memory, NULL));
    download(x);
    slow_work(NULL);
    upload(x, 1);
    MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &held));
    EXPECT(held);
}
