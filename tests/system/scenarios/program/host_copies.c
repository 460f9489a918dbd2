/* Copies between two host buffers. */
#include "scenario.h"

#include <string.h>

enum {
    BYTES = 4096
};

static void copy(void *dst, const void *src)
{
    MUST(cudaMemcpy(dst, src, BYTES, cudaMemcpyDefault));
}

void host_copy_does_not_wait(void)
{
    unsigned char *src = noise(BYTES, 1);
    unsigned char *dst = noise(BYTES, 2);
    volatile word *gate = gate_close(NULL);
    copy(dst, src);
    EXPECT_EQ(memcmp(dst, src, BYTES), 0);
    gate_open(gate);
}

void host_copy_waits(void)
{
    const volatile word *earlier_work_done = slow_work(NULL);
    copy(noise(BYTES, 1), noise(BYTES, 2));
    EXPECT(*earlier_work_done);
}

void host_copy_still_orders_streams(void)
{
    word *x = device_words(2);
    cudaStream_t streams[] = {blocking_stream(), non_blocking_stream()};
    for (word i = 0; i < 2; i++) {
        LAUNCH(store, i ? NULL : blocking_stream(), .dst = x, .value = i + 7, SLOWLY);
        copy(noise(BYTES, 1), noise(BYTES, 2));
        LAUNCH(add, streams[i], .dst = x + 1, .src = x);
        MUST(cudaStreamSynchronize(streams[i]));
        EXPECT_EQ(download(x + 1), i + 7);
    }
}

void host_copy_sees_earlier_results(void)
{
    word *pinned = pinned_words(BYTES / sizeof(word));
    word *src = pageable_words(BYTES / sizeof(word));
    word *dst = pageable_words(BYTES / sizeof(word));
    slow_work(NULL);
    MUST(cudaLaunchHostFunc(NULL, set_word, src));
    copy(dst, src);
    EXPECT_EQ(*dst, 1);
    LAUNCH(store, NULL, .dst = pinned, .value = 7, SLOWLY);
    copy(dst, pinned);
    EXPECT_EQ(*dst, 7);
    NOTE(cudaMemcpy(NULL, src, BYTES, cudaMemcpyDefault));
    NOTE(cudaMemcpy(dst, NULL, BYTES, cudaMemcpyDefault));
    cudaGetLastError();
}
