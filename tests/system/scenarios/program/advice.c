/* The summary recommends a mode only to a program that it would speed up. */
#include "scenario.h"

enum {
    ROUNDS = 40
};

static void alternate(cudaStream_t first, cudaStream_t second, word *x, word *y)
{
    for (word i = 0; i < ROUNDS; i++) {
        clear(x);
        LAUNCH(add, first, .dst = x + 1, .src = x, .value = i, .delay_us = 100);
        clear(y);
        LAUNCH(add, second, .dst = y + 2, .src = y, .value = i, .delay_us = 100);
    }
    EXPECT_EQ(download(x + 1), ROUNDS - 1);
    EXPECT_EQ(download(y + 2), ROUNDS - 1);
}

void serialised_streams_are_told_of_overlap(void)
{
    struct fixture s = make_fixture();
    alternate(s.first, s.second, s.x, s.other);
}

void unused_streams_get_no_advice(void)
{
    struct fixture s = make_fixture();
    alternate(NULL, NULL, s.x, s.other);
    alternate(s.first, s.first, s.x, s.other);
}

void streams_that_share_get_no_advice(void)
{
    struct fixture s = make_fixture();
    alternate(s.first, s.second, s.x, s.x);
}

void chained_streams_get_no_advice(void)
{
    struct fixture s = make_fixture();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    for (word i = 0; i < ROUNDS; i++) {
        cudaStream_t stream = i % 2 ? s.second : s.first;
        clear(s.seen);
        MUST(cudaStreamWaitEvent(stream, event, 0));
        LAUNCH(store, stream, .dst = i % 2 ? s.x : s.other, .value = i, .delay_us = 100);
        MUST(cudaEventRecord(event, stream));
    }
    EXPECT_EQ(download(s.x), ROUNDS - 1);
}

void streams_that_fill_the_device_get_no_advice(void)
{
    struct fixture s = make_fixture();
    unsigned blocks = 2 * (unsigned)device_attribute(cudaDevAttrMultiProcessorCount);
    for (word i = 0; i < ROUNDS; i++) {
        clear(s.seen);
        MUST(launch_grid(
            KERNEL_store, false, blocks, 1024, i % 2 ? s.second : s.first,
            (struct kernel_args){.dst = i % 2 ? s.x : s.other, .value = i, .delay_us = 100}));
    }
    EXPECT_EQ(download(s.x), ROUNDS - 1);
}

void streams_with_a_table_get_no_advice(void)
{
    struct fixture s = make_fixture();
    upload_address(s.table, s.seen);
    alternate(s.first, s.second, s.x, s.other);
}

static void upload_before_each_kernel(word *result)
{
    word *x = device_words(5);
    for (word i = 0; i < ROUNDS; i++) {
        upload(x, i);
        LAUNCH(add, NULL, .dst = result, .src = x);
    }
    EXPECT_EQ(download(result), ROUNDS - 1);
}

void unreached_pinned_memory_is_told_of_overlap(void)
{
    pinned_words(1);
    upload_before_each_kernel(device_words(5));
}

void reached_pinned_memory_gets_no_advice(void)
{
    upload_before_each_kernel(pinned_words(1));
}

void small_uploads_are_told_of_safe(void)
{
    upload_before_each_kernel(device_words(5));
}
