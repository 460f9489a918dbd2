/* Blocking pageable downloads of modest size, once there have been enough for a bounce buffer. */
#include "second_thread.h"

#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 << 10,
    ENOUGH_COPIES = 300,
    BYTES = 100000,
    WORDS = BYTES / sizeof(word),
    UNTOUCHED = 0x5a
};

static word *warm_up(void)
{
    word *device = device_words(BUFFER_BYTES / sizeof(word) + 8);
    word found[100];
    for (int i = 0; i < ENOUGH_COPIES; i++)
        MUST(cudaMemcpy(found, device, sizeof found, cudaMemcpyDeviceToHost));
    return device;
}

static void expect_round_trip(char *device, size_t bytes, bool is_unified)
{
    size_t skew = bytes % 7;
    unsigned char *sent = noise(bytes + skew, (unsigned)bytes) + skew;
    unsigned char *back = (unsigned char *)pageable_words(bytes / sizeof(word) + 8) + 3;
    MUST(cudaMemcpy(device + skew, sent, bytes,
                    is_unified ? cudaMemcpyDefault : cudaMemcpyHostToDevice));
    MUST(cudaMemcpy(back, device + skew, bytes,
                    is_unified ? cudaMemcpyDefault : cudaMemcpyDeviceToHost));
    EXPECT_EQ(memcmp(sent, back, bytes), 0);
    EXPECT_EQ(back[-1] | back[bytes], 0);
}

void bounced_copies_keep_their_bytes(void)
{
    const size_t sizes[] = {BUFFER_BYTES + 1, BUFFER_BYTES, 65537, 65536, 4099, 257, 1};
    char *device = (char *)warm_up();
    for (size_t i = 0; i < 2 * sizeof sizes / sizeof *sizes; i++)
        expect_round_trip(device, sizes[i / 2] - i % 2 * (sizes[i / 2] > 1), i % 2);
}

void bounced_copies_keep_their_place(void)
{
    word *device = warm_up();
    word *host = (word *)noise(BYTES, 1);
    LAUNCH(store, blocking_stream(), .dst = device, .value = 7, SLOWLY);
    MUST(cudaMemcpy(host, device, sizeof(word) * 100, cudaMemcpyDeviceToHost));
    EXPECT_EQ(host[0], 7);

    gate = gate_close(non_blocking_stream());
    const volatile word *mark = slow_work(NULL);
    MUST(cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost));
    EXPECT(*mark);
    gate_open(gate);
}

void invalid_modest_copies_write_nothing(void)
{
    char *device = (char *)warm_up();
    unsigned char *host = memset(pageable_words(WORDS), UNTOUCHED, BYTES);
    char *near_end = device + BUFFER_BYTES - BYTES / 2;
    EXPECT_EQ(cudaMemcpy(host, near_end, BYTES, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy(NULL, device, BYTES, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
    cudaGetLastError();

    LAUNCH(store, NULL, .dst = (word *)8, .delay_us = 20);
    EXPECT_EQ(cudaMemcpy(host, device, BYTES, cudaMemcpyDeviceToHost), cudaErrorIllegalAddress);
    EXPECT(host[0] == UNTOUCHED && host[BYTES - 1] == UNTOUCHED);
    abandon_resources();
}

static word *numbered;

static void download_own_number(word number)
{
    word found[200];
    for (int i = 0; i < 300; i++) {
        MUST(cudaMemcpy(found, numbered + (size_t)number * 200, sizeof found, cudaMemcpyDefault));
        EXPECT(found[0] == number && found[199] == number);
    }
}

void threads_download_their_own_bytes(void)
{
    numbered = warm_up();
    for (word number = 0; number < 4; number++)
        LAUNCH(store, NULL, .dst = numbered + (size_t)number * 200, .value = number, .count = 200);
    on_threads(4, download_own_number);
}

static void download_zeros(void)
{
    word found[200];
    MUST(cudaMemcpy(found, numbered + 200, sizeof found, cudaMemcpyDeviceToHost));
    EXPECT_EQ(found[0], 0);
}

void download_keeps_its_bytes_while_another_passes(void)
{
    word found[200];
    begin();
    numbered = warm_up();
    upload(numbered, 7);
    interrupt(LEAVING, "cuMemcpyDtoH", download_zeros);
    MUST(DRIVER(cuMemcpyDtoH)(found, (CUdeviceptr)numbered, sizeof found));
    EXPECT_EQ(found[0], 7);
    end();
}

void bounce_buffer_outlasts_a_fork_and_ends_with_its_context(void)
{
    char *device = (char *)warm_up();
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    expect_round_trip(device, BYTES, false);
    expect_clean_exit(child);
    abandon_resources();
    MUST(cudaDeviceReset());
    expect_round_trip((char *)warm_up(), BYTES, false);
}
