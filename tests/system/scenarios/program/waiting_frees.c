/* A free that cannot skip its wait still keeps its block, which is zeroed in the background. */
#include "second_thread.h"

#include <pthread.h>
#include <unistd.h>

enum {
    BYTES = 2 * MIB,
    LARGE = 16 * MIB
};

void waiting_free_keeps_its_block(void)
{
    word *block = allocate(BYTES);
    const volatile word *earlier_work_done = slow_work(non_blocking_stream());
    MUST(cudaFree(block));
    EXPECT(*earlier_work_done);
    EXPECT(true_size(block));
}

static void use_temporaries(cudaStream_t stream, size_t bytes, word *seen)
{
    size_t last = bytes / sizeof(word) - 1;
    for (word i = 1; i <= 6; i++) {
        word *block = allocate(bytes);
        LAUNCH(add, stream, .dst = block, .src = block + last, .value = i);
        LAUNCH(store, stream, .dst = block + last, .value = 100);
        MUST(cudaStreamSynchronize(stream));
        let_time_pass(); /* for any zeroing that is late */
        LAUNCH(add, stream, .dst = seen + i, .src = block, .delay_us = 200);
        MUST(cudaFree(block));
    }
    for (word i = 1; i <= 6; i++)
        EXPECT_EQ(download(seen + i), i);
}

void block_is_zero_before_any_stream_has_it(void)
{
    use_temporaries(non_blocking_stream(), BYTES, device_words(8));
}

void large_blocks_take_turns(void)
{
    word *seen = device_words(8);
    use_temporaries(NULL, LARGE, seen);
    use_temporaries(blocking_stream(), LARGE, seen);
    use_temporaries(non_blocking_stream(), LARGE, seen);
}

void large_frees_do_not_wait(void)
{
    word *seen = device_words(4);
    word *blocks[4];
    volatile word *closed = gate_close(NULL);
    for (word i = 0; i < 4; i++) {
        blocks[i] = allocate(LARGE);
        LAUNCH(add, NULL, .dst = seen + i, .src = blocks[i], .value = i);
        LAUNCH(store, NULL, .dst = blocks[i], .value = 100);
        MUST(cudaFree(blocks[i]));
    }
    gate_open(closed);
    EXPECT(blocks[0] != blocks[1] && blocks[0] == blocks[2]);
    for (word i = 0; i < 4; i++)
        EXPECT_EQ(download(seen + i), i);
}

static cudaStream_t streams[4];
static word *results;

static void use_own_temporaries(word number)
{
    use_temporaries(streams[number], BYTES - number * 4096, results + (size_t)number * 8);
}

void threads_share_kept_blocks(void)
{
    results = device_words(32);
    for (int i = 0; i < 4; i++)
        streams[i] = i % 2 ? blocking_stream() : non_blocking_stream();
    on_threads(4, use_own_temporaries);
}

static void release_the_poller(void)
{
    LAUNCH(store, fixture.second, .dst = fixture.x, .value = 1);
}

void real_free_beside_a_pool_is_no_barrier(void)
{
    void *pooled = NULL;
    begin();
    word *block = allocate(BYTES);
    MUST(cudaMallocAsync(&pooled, MIB, NULL));
    MUST(cudaFreeAsync(pooled, NULL));
    MUST(cudaDeviceSynchronize());
    slow_work(NULL);
    upload(fixture.x, 0);
    LAUNCH(poll, fixture.first, .dst = fixture.seen, .src = fixture.x, .value = 1);
    interrupt(ENTERING, "Query", release_the_poller);
    MUST(cudaFree(block));
    EXPECT_EQ(download(fixture.seen), 1);
    end();
}

void waiting_free_trims_no_pool(void)
{
    cudaMemPool_t pool = NULL;
    void *memory = NULL;
    uint64_t held = 0;
    word *block = allocate(BYTES);
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    MUST(cudaMallocAsync(&memory, (size_t)64 * MIB, NULL));
    MUST(cudaFreeAsync(memory, NULL));
    const volatile word *earlier_work_done = slow_work(non_blocking_stream());
    MUST(cudaFree(block));
    EXPECT(*earlier_work_done);
    MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &held));
    NOTE(held);
}

static pthread_t capturer;

static void *begin_capture(void *unused)
{
    MUST(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeRelaxed));
    return unused;
}

static void start_capturer(void)
{
    MUST(pthread_create(&capturer, NULL, begin_capture, NULL));
    usleep(20000);
}

/* A synchronise of the context would end it. */
void capture_begins_beside_a_free(void)
{
    begin();
    streams[0] = non_blocking_stream();
    word *block = allocate(BYTES);
    slow_work(non_blocking_stream());
    interrupt(ENTERING, "cuCtxSynchronize", start_capturer);
    MUST(cudaFree(block));
    MUST(pthread_join(capturer, NULL));
    captured_graph(streams[0]);
    end();
}

void solver_with_unreached_pinned_memory_frees_at_once(void)
{
    word *snapshot = pinned_words(1);
    word *state = device_words(1);
    MUST(cudaMemcpyAsync(snapshot, state, sizeof(word), cudaMemcpyDeviceToHost, NULL));
    for (int step = 0; step < 200; step++) {
        word *scratch = allocate(BYTES);
        volatile word *closed = step > 3 && step % 50 == 49 ? gate_close(NULL) : NULL;
        LAUNCH(add, NULL, .dst = state, .src = scratch, .value = 1);
        MUST(cudaFree(scratch));
        if (closed)
            gate_open(closed);
    }
    EXPECT_EQ(download(state), 1);
}

void cheap_free_is_left_to_the_driver(void)
{
    word *neighbour = allocate(1000);
    word *block = allocate(1000);
    MUST(cudaDeviceSynchronize());
    MUST(cudaFree(block));
    EXPECT(neighbour && !true_size(block));
}

/* On a device of 128 MiB, where many queries fail before the zeroing runs. */
void unfinished_zeroing_costs_no_memory(void)
{
    word *block = allocate((size_t)64 * MIB);
    LAUNCH(store, non_blocking_stream(), .dst = block);
    MUST(cudaFree(block));
    MUST(cudaFree(allocate((size_t)100 * MIB)));
}

/* Only the driver knows whether it waits for that one. */
void block_is_really_freed_beside_a_busy_context(void)
{
    word *block = allocate(BYTES);
    work_in_another_context();
    MUST(cudaFree(block));
    EXPECT_EQ(true_size(block), 0);
}
