/* Small uploads stop waiting, and still write the right bytes at the right time. */
#include "scenario.h"

#include <string.h>

enum {
    ROUNDS = 40,
    SMALL_MAX = 64 * 1024
};

void upload_does_not_wait(void)
{
    expect_wait_skipped();
}

void upload_waits(void)
{
    expect_wait_kept();
}

void upload_of_default_kind_does_not_wait(void)
{
    word *x = device_words(1);
    volatile word *gate = gate_close(NULL);
    MUST(cudaMemcpy(x, &(word){5}, sizeof(word), cudaMemcpyDefault));
    gate_open(gate);
    EXPECT_EQ(download(x), 5);
}

static void set_symbol(enum test_symbol symbol, size_t index, word value)
{
    MUST(cudaMemcpyToSymbol(symbol_stub(symbol), &value, sizeof value, index * sizeof value,
                            cudaMemcpyHostToDevice));
}

void upload_to_symbol_does_not_wait(void)
{
    word *seen = device_words(2);
    volatile word *gate = gate_close(NULL);
    set_symbol(SYMBOL_VARIABLE, 3, 5);
    set_symbol(SYMBOL_CONSTANT, 2, 6);
    LAUNCH(read_variable, NULL, .dst = seen, .value = 3);
    LAUNCH(read_constant, NULL, .dst = seen + 1, .value = 2);
    gate_open(gate);
    EXPECT_EQ(download(seen), 5);
    EXPECT_EQ(download(seen + 1), 6);
}

void upload_at_the_size_limit(void)
{
    word *x = device_words(SMALL_MAX / sizeof(word) + 1);
    word *source = pageable_words(SMALL_MAX / sizeof(word) + 1);
    for (word i = 0; i <= SMALL_MAX / sizeof(word); i++)
        source[i] = ~i; /* small integers may look like an address, which would keep later waits */
    volatile word *gate = gate_close(NULL);
    MUST(cudaMemcpy(x, source, SMALL_MAX, cudaMemcpyHostToDevice));
    gate_open(gate);

    const volatile word *earlier_work_done = slow_work(NULL);
    MUST(cudaMemcpy(x, source, SMALL_MAX + 1, cudaMemcpyHostToDevice));
    EXPECT(*earlier_work_done);
}

void harmless_calls_do_not_pay(void)
{
    word *x = device_words(4);
    cudaStream_t stream = blocking_stream();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    volatile word *gate = gate_close(NULL);
    upload(x, 1);

    int device = 0;
    MUST(cudaGetDevice(&device));
    EXPECT(device_attribute(cudaDevAttrMultiProcessorCount) > 0);
    word *more = allocate(256);
    LAUNCH(add, stream, .dst = x + 1, .src = x, .value = 1);
    MUST(cudaMemcpyAsync(x + 2, x + 1, sizeof(word), cudaMemcpyDeviceToDevice, stream));
    MUST(cudaMemsetAsync(x + 1, 0, sizeof(word), stream));
    MUST(cudaEventRecord(event, stream));
    MUST(cudaStreamWaitEvent(NULL, event, 0));
    MUST(cudaMemset(more, 0, 256));
    upload(x + 3, 4);

    gate_open(gate);
    EXPECT_EQ(download(x + 1), 0);
    EXPECT_EQ(download(x + 2), 2);
    EXPECT_EQ(download(x + 3), 4);
    MUST(cudaFree(more));
}

/* The commonest old loop. Its one source variable changes while the device is far behind. */
void upload_loop_reuses_its_source(void)
{
    word *parameter = device_words(1);
    word *seen = device_words(ROUNDS);
    LAUNCH(store, NULL, .dst = parameter, .value = 99, SLOWLY);
    word source;
    for (source = 0; source < ROUNDS; source++) {
        MUST(cudaMemcpy(parameter, &source, sizeof source, cudaMemcpyHostToDevice));
        LAUNCH(add, NULL, .dst = seen + source, .src = parameter);
    }
    for (word i = 0; i < ROUNDS; i++)
        EXPECT_EQ(download(seen + i), i);
}

void symbol_loop_stays_in_step(void)
{
    word *seen = device_words(ROUNDS);
    for (word i = 0; i < ROUNDS; i++) {
        set_symbol(SYMBOL_CONSTANT, 1, i);
        LAUNCH(read_constant, NULL, .dst = seen + i, .value = 1, .delay_us = 100);
    }
    for (word i = 0; i < ROUNDS; i++)
        EXPECT_EQ(download(seen + i), i);
}

void upload_stays_between_streams(void)
{
    word *x = device_words(1);
    word *before = device_words(1);
    word *after = device_words(1);
    cudaStream_t first = blocking_stream();
    cudaStream_t second = blocking_stream();
    LAUNCH(add, first, .dst = before, .src = x, .value = 10, SLOWLY);
    upload(x, 1);
    LAUNCH(add, second, .dst = after, .src = x, .value = 20);
    EXPECT_EQ(download(after), 21);
    EXPECT_EQ(download(before), 10);
}

void upload_reaches_a_polling_kernel(void)
{
    word *flag = device_words(1);
    word *released = device_words(1);
    cudaStream_t stream = non_blocking_stream();
    LAUNCH(poll, stream, .dst = released, .src = flag, .value = 1);
    upload(flag, 1);
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(released), 1);
}

/* The polling kernel leaves no room for another, so only a copy engine can release it. */
void upload_needs_no_sm(void)
{
    word *flag = device_words(1);
    word *released = device_words(1);
    cudaStream_t stream = non_blocking_stream();
    upload(flag, 0);
    MUST(cudaDeviceSynchronize());

    hog_until_set(stream, flag, released);
    upload(flag, 1);
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(released), 1);
}

void upload_sees_a_download_into_its_pinned_source(void)
{
    word *x = device_words(1);
    word *y = device_words(1);
    word *pinned = pinned_words(1);
    LAUNCH(store, NULL, .dst = x, .value = 7, SLOWLY);
    MUST(cudaMemcpyAsync(pinned, x, sizeof(word), cudaMemcpyDeviceToHost, NULL));
    MUST(cudaMemcpy(y, pinned, sizeof(word), cudaMemcpyHostToDevice));
    EXPECT_EQ(download(y), 7);
}

void upload_is_done_with_its_pinned_source(void)
{
    word *y = device_words(1);
    word *scratch = device_words(BUSY_WORDS);
    word *pinned = pinned_words(1);
    *pinned = 7;
    busy_without_kernels(scratch, NULL);
    MUST(cudaMemcpy(y, pinned, sizeof(word), cudaMemcpyHostToDevice));
    *(volatile word *)pinned = 8;
    EXPECT_EQ(download(y), 7);
}

/* Libraries rely on this, whatever the call's name says. */
void async_download_to_pageable_memory_waits(void)
{
    word *x = device_words(2);
    LAUNCH(store, NULL, .dst = x, .value = 7, SLOWLY);
    upload(x + 1, 8);
    word seen[2] = {0};
    MUST(cudaMemcpyAsync(seen, x, sizeof seen, cudaMemcpyDeviceToHost, NULL));
    EXPECT_EQ(seen[0], 7);
    EXPECT_EQ(seen[1], 8);
}

void uploads_of_every_size_and_alignment(void)
{
    enum {
        SPAN = SMALL_MAX + 256
    };
    static const size_t sizes[] = {1,    2,    3,     4,     5,         7,    8,
                                   15,   16,   17,    255,   1024,      3999, 4096,
                                   4097, 8191, 32768, 65535, SMALL_MAX, 65537};
    unsigned char *device = (unsigned char *)device_words(SPAN / sizeof(word));
    unsigned char *source = (unsigned char *)pageable_words(SPAN / sizeof(word));
    unsigned char *expected = (unsigned char *)pageable_words(SPAN / sizeof(word));
    unsigned char *actual = (unsigned char *)pageable_words(SPAN / sizeof(word));
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t offset = 0; offset < 18; offset += 1 + offset / 2) {
            for (size_t at = 0; at < sizes[i] + 3; at++)
                source[at] = (unsigned char)(at * 7 + at / 251 + i + offset);
            memcpy(expected + offset, source + offset % 3, sizes[i]);
            MUST(cudaMemcpy(device + offset, source + offset % 3, sizes[i], cudaMemcpyDefault));
            memset(source, 0xee, sizes[i]);
            MUST(cudaMemcpy(actual, device, SPAN, cudaMemcpyDefault));
            EXPECT_EQ(memcmp(actual, expected, SPAN), 0);
        }
    }
}

void default_kind_copies_go_the_right_way(void)
{
    word *x = device_words(2);
    word host[3] = {5, 0, 0};
    LAUNCH(store, NULL, .dst = x, .value = 1, .count = 2, SLOWLY);
    MUST(cudaMemcpy(&host[1], &host[0], sizeof(word), cudaMemcpyDefault));
    EXPECT_EQ(host[1], 5);
    MUST(cudaMemcpy(x, &host[1], sizeof(word), cudaMemcpyDefault));
    MUST(cudaMemcpy(x + 1, x, sizeof(word), cudaMemcpyDefault));
    MUST(cudaMemcpy(&host[2], x + 1, sizeof(word), cudaMemcpyDefault));
    EXPECT_EQ(host[2], 5);
}

/* Together these are more than any staging buffer is likely to hold. */
void many_large_uploads_keep_their_bytes(void)
{
    enum {
        UPLOADS = 150,
        WORDS = SMALL_MAX / sizeof(word)
    };
    word *x = device_words((size_t)UPLOADS * WORDS);
    word *host = pageable_words((size_t)UPLOADS * WORDS);
    slow_work(blocking_stream());
    for (size_t upload = 0; upload < UPLOADS; upload++) {
        for (size_t i = 0; i < WORDS; i++)
            host[i] = (word)(upload * WORDS + i);
        MUST(cudaMemcpy(x + upload * WORDS, host, SMALL_MAX, cudaMemcpyHostToDevice));
    }
    MUST(cudaMemcpy(host, x, (size_t)UPLOADS * SMALL_MAX, cudaMemcpyDeviceToHost));
    for (word i = 0; i < UPLOADS * WORDS; i++)
        EXPECT_EQ(host[i], i);
}
