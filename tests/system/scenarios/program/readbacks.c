/* Small read-backs that follow a launch go through a mailbox, once there have been enough. */
#include "scenario.h"

#include <string.h>

enum {
    ENOUGH_ROUNDS = 300,
    READ_MAX = 300
};

static word *flag_loop(void)
{
    word *flag = device_words(READ_MAX);
    for (word round = 0; round < ENOUGH_ROUNDS; round++) {
        upload(flag, round);
        LAUNCH(add, NULL, .dst = flag, .src = flag, .value = 1);
        EXPECT_EQ(download(flag), round + 1);
    }
    return flag;
}

void flag_loop_reads_each_result(void)
{
    flag_loop();
}

void flag_loop_in_a_program_that_sleeps(void)
{
    MUST(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    flag_loop();
}

static void read_every_size(word *x)
{
    unsigned char expected[READ_MAX + 8];
    unsigned char actual[READ_MAX + 8];
    for (size_t size = 1; size <= READ_MAX; size += 1 + size / 8) {
        word value = 0x04030201 * (word)size;
        size_t offset = size % 7;
        memset(actual, 0xee, sizeof actual);
        memset(expected, 0xee, sizeof expected);
        for (size_t i = 0; i < size; i++)
            expected[1 + i] = ((unsigned char *)&value)[(offset + i) % sizeof value];
        LAUNCH(store, NULL, .dst = x, .value = value, .count = READ_MAX);
        MUST(cudaMemcpy(actual + 1, (char *)x + offset, size, cudaMemcpyDeviceToHost));
        EXPECT_EQ(memcmp(actual, expected, sizeof actual), 0);
    }
}

static void read_after_slow_kernels(word *x)
{
    for (word delay = 1; delay < SLOW_US; delay *= 4) {
        LAUNCH(store, NULL, .dst = x, .value = delay, .delay_us = delay);
        EXPECT_EQ(download(x), delay);
    }
    LAUNCH(store, blocking_stream(), .dst = x, .value = 7, SLOWLY);
    LAUNCH(store, NULL, .dst = x + 1, .value = 8);
    EXPECT_EQ(download(x), 7);

    LAUNCH(write_variable, NULL, .value = 9, .delay_us = 20);
    word seen = 0;
    MUST(cudaMemcpyFromSymbol(&seen, symbol_stub(SYMBOL_VARIABLE), sizeof seen, 0,
                              cudaMemcpyDeviceToHost));
    EXPECT_EQ(seen, 9);
}

static void find_the_stream_idle(word *x)
{
    for (word round = 0; round < 50; round++) {
        LAUNCH(store, NULL, .dst = x, .value = round);
        EXPECT_EQ(download(x), round);
        EXPECT_EQ(cudaStreamQuery(NULL), cudaSuccess);
    }
}

static void see_all_earlier_work(word *x)
{
    word *pinned = pinned_words(1);
    LAUNCH(store, NULL, .dst = pinned, .value = 7, .delay_us = 20);
    download(x);
    EXPECT_EQ(*pinned, 7);
}

void mailbox_reads_as_a_copy_does(void)
{
    word *x = flag_loop();
    read_every_size(x);
    find_the_stream_idle(x);
    read_after_slow_kernels(x);
    see_all_earlier_work(x);
}

void mailbox_returns_a_fault(void)
{
    word *flag = flag_loop();
    LAUNCH(store, NULL, .dst = (word *)8, .delay_us = 20);
    word seen = 0;
    EXPECT_EQ(cudaMemcpy(&seen, flag, sizeof seen, cudaMemcpyDeviceToHost),
              cudaErrorIllegalAddress);
    abandon_resources();
}

void mailbox_keeps_no_wait(void)
{
    flag_loop();
    expect_wait_skipped();
}

void mailbox_ends_with_its_context(void)
{
    flag_loop();
    abandon_resources();
    MUST(cudaDeviceReset());
    flag_loop();
}
