/* One thread is held in a call whose end the program can see, while another makes barriers. They
 * come after that call's work, so its stream does not answer for them. */
#include "scenario.h"

#include <pthread.h>

struct held_copy {
    pthread_t thread;
    cudaStream_t stream;
    word *dst;
    const word *src;
    size_t words;
    volatile word *gate;
};

static void *copy(void *pointer)
{
    const struct held_copy *held = pointer;
    MUST(cudaMemcpyAsync(held->dst, held->src, held->words * sizeof(word), cudaMemcpyDefault,
                         held->stream));
    return NULL;
}

static void hold(struct held_copy *held)
{
    held->gate = gate_close(held->stream);
    uint64_t before = held_calls();
    MUST(pthread_create(&held->thread, NULL, copy, held));
    await_held_call(before);
}

static void let_go(struct held_copy *held)
{
    gate_open(held->gate);
    MUST(pthread_join(held->thread, NULL));
}

static void hold_download(struct held_copy *held, const struct fixture *s)
{
    *held =
        (struct held_copy){.stream = s->first, .dst = pageable_words(1), .src = s->x, .words = 1};
    LAUNCH(store, s->first, .dst = s->x, .value = 7);
    hold(held);
}

static void expect_idle(cudaStream_t stream, volatile word *gate)
{
    MUST(cudaStreamQuery(stream));
    MUST(cudaStreamSynchronize(stream));
    gate_open(gate);
}

static void expect_downloaded(struct held_copy *held, volatile word *gate)
{
    let_go(held);
    EXPECT_EQ(*held->dst, 7);
    expect_idle(held->stream, gate);
}

void held_download_follows_no_later_barrier(void)
{
    struct fixture s = make_fixture();
    struct held_copy held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(s.second);
    clear(s.other);
    expect_downloaded(&held, gate);
}

void held_download_follows_no_later_legacy_work(void)
{
    struct fixture s = make_fixture();
    struct held_copy held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(NULL);
    let_go(&held);
    LAUNCH(store, s.second, .dst = s.other);
    clear(s.other);
    LAUNCH(store, NULL, .dst = s.other);
    expect_idle(held.stream, gate);
}

void held_download_follows_no_later_write(void)
{
    struct fixture s = make_fixture();
    cudaStream_t third = blocking_stream();
    struct held_copy held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(s.second);
    LAUNCH(store, s.second, .dst = s.x + 1, .value = 1);
    LAUNCH(store, third, .dst = s.other);
    MUST(cudaMemset(s.x, 0, 2 * sizeof(word)));
    expect_downloaded(&held, gate);
    EXPECT_EQ(download(s.x + 1), 0);
}

/* The value shows that the download came before the launch, and so before the barrier. */
void download_before_a_launch_follows_no_later_barrier(void)
{
    struct fixture s = make_fixture();
    struct held_copy held;
    hold_download(&held, &s);
    LAUNCH(store, s.first, .dst = s.x, .value = 8);
    volatile word *gate = gate_close(s.second);
    LAUNCH(store, s.second, .dst = s.x + 1);
    clear(s.other);
    let_go(&held);
    EXPECT_EQ(*held.dst, 7);
    expect_done(s.first, gate);
}
