/* An upload that may become a fill needs no more of the device, and waits for no more, than a copy.
 */
#include "second_thread.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    NAP_US = 100000
};

static word *target, *released;
static cudaStream_t beside;

/* Its element is too long for a memset. */
static word *repeating_source(void)
{
    word *source = pageable_words(MIB_WORDS);
    for (size_t i = 0; i < MIB_WORDS; i++)
        source[i] = 1 + i % 8;
    return source;
}

static void poll_on_every_multiprocessor(void)
{
    hog_until_set(beside, target, released);
}

static void upload_beside_a_late_poller(const word *source)
{
    begin();
    target = device_words(MIB_WORDS);
    released = device_words(1);
    beside = non_blocking_stream();
    LAUNCH(store, NULL, .dst = pinned_words(1), SLOWLY);
    interrupt(LEAVING, "cuStreamSynchronize", poll_on_every_multiprocessor);
    MUST(cudaMemcpy(target, source, MIB, cudaMemcpyHostToDevice));
    MUST(cudaStreamSynchronize(beside));
    EXPECT_EQ(download(released), 1);
    end();
}

void constant_upload_reaches_a_kernel_launched_during_its_wait(void)
{
    upload_beside_a_late_poller(repeating_source());
}

void nearly_constant_upload_reaches_a_kernel_launched_during_its_wait(void)
{
    word *source = repeating_source();
    source[MIB_WORDS - 250] = 0;
    upload_beside_a_late_poller(source);
}

static void close_the_gate(void)
{
    gate = gate_close(NULL);
}

static void close_the_gate_behind_the_fill(const char *symbol, const void *caller, int result)
{
    static bool has_filled;
    (void)caller, (void)result;
    has_filled |= strstr(symbol, "cuLaunchKernel") || strstr(symbol, "cuMemset");
    if (!has_filled || !strstr(symbol, "Query"))
        return;
    watch_returns(NULL);
    on_other(close_the_gate);
}

void constant_upload_beside_a_pool_waits_for_no_later_work(void)
{
    void *memory = NULL;
    begin();
    word *source = repeating_source();
    target = device_words(MIB_WORDS);
    MUST(cudaMallocAsync(&memory, MIB, NULL));
    MUST(cudaFreeAsync(memory, NULL));
    MUST(cudaDeviceSynchronize());
    LAUNCH(store, NULL, .dst = pinned_words(1), SLOWLY);
    watch_returns(close_the_gate_behind_the_fill);
    MUST(cudaMemcpy(target, source, MIB, cudaMemcpyHostToDevice));
    EXPECT(gate);
    gate_open(gate);
    EXPECT_EQ(download(target + MIB_WORDS - 1), 8);
    end();
}

static void open_source(void *source)
{
    usleep(NAP_US);
    MUST(mprotect(source, MIB, PROT_READ | PROT_WRITE));
    memset(source, 1, MIB);
}

void upload_reads_its_source_after_a_host_function(void)
{
    target = device_words(MIB_WORDS);
    void *source = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(source != MAP_FAILED);
    MUST(cudaLaunchHostFunc(NULL, open_source, source));
    MUST(cudaMemcpy(target, source, MIB, cudaMemcpyHostToDevice));
    EXPECT_EQ(download(target + MIB_WORDS - 1), 0x01010101);
    MUST(munmap(source, MIB));
}
