/* An upload that may become a fill needs no more of the device, and waits for no more, than a copy.
 */
#include "second_thread.h"

#include <pthread.h>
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
    slow_work(NULL);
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

static void expect_no_fill(const char *symbol, const void *caller, int result)
{
    static bool has_waited;
    (void)caller, (void)result;
    EXPECT(!has_waited || !strstr(symbol, "cuLaunchKernel"));
    if (strstr(symbol, "cuStreamSynchronize") && !has_waited) {
        watch_returns(NULL);
        on_other(launch_in_legacy);
        has_waited = true;
        watch_returns(expect_no_fill);
    }
}

/* While a fill queued, that thread could make a stream and take every multiprocessor. */
void constant_upload_behind_a_new_threads_work_stays_a_copy(void)
{
    begin();
    target = device_words(MIB_WORDS);
    slow_work(NULL);
    watch_returns(expect_no_fill);
    MUST(cudaMemcpy(target, repeating_source(), MIB, cudaMemcpyHostToDevice));
    watch_returns(NULL);
    EXPECT_EQ(download(target + MIB_WORDS - 1), 8);
    end();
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
    slow_work(NULL);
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

static word *go;

static void *open_source_and_go(void *source)
{
    open_source(source);
    __atomic_store_n(go, 1, __ATOMIC_RELEASE);
    return NULL;
}

void upload_reads_its_source_after_a_kernel_that_the_host_holds(void)
{
    pthread_t thread;
    target = device_words(MIB_WORDS);
    go = pinned_words(1);
    *go = 0;
    void *source = mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT(source != MAP_FAILED);
    LAUNCH(poll, NULL, .dst = device_words(1), .src = go, .value = 1);
    MUST(pthread_create(&thread, NULL, open_source_and_go, source));
    MUST(cudaMemcpy(target, source, MIB, cudaMemcpyHostToDevice));
    MUST(pthread_join(thread, NULL));
    EXPECT_EQ(download(target + MIB_WORDS - 1), 0x01010101);
    MUST(munmap(source, MIB));
}
