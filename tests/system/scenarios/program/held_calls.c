/* One thread is held in a call whose end the program can see, while another makes barriers. They
 * come after that call's work, so its stream does not answer for them. */
#include "held_download.h"

static void hold_download(struct held *held, const struct fixture *s)
{
    *held = (struct held){.stream = s->first,
                          .host = pageable_words(1),
                          .device = s->x,
                          .bytes = sizeof(word),
                          .kind = cudaMemcpyDefault};
    LAUNCH(store, s->first, .dst = s->x, .value = 7);
    hold(held, fetch);
}

static void expect_idle(cudaStream_t stream, volatile word *gate)
{
    MUST(cudaStreamQuery(stream));
    MUST(cudaStreamSynchronize(stream));
    gate_open(gate);
}

static void expect_downloaded(struct held *held, volatile word *gate)
{
    let_go(held);
    EXPECT_EQ(*held->host, 7);
    expect_idle(held->stream, gate);
}

void held_download_follows_no_later_barrier(void)
{
    struct fixture s = make_fixture();
    struct held held;
    hold_download(&held, &s);
    volatile word *gate = gate_close(s.second);
    clear(s.other);
    expect_downloaded(&held, gate);
}

void held_download_follows_no_later_legacy_work(void)
{
    struct fixture s = make_fixture();
    struct held held;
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
    struct held held;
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
    struct held held;
    hold_download(&held, &s);
    LAUNCH(store, s.first, .dst = s.x, .value = 8);
    volatile word *gate = gate_close(s.second);
    LAUNCH(store, s.second, .dst = s.x + 1);
    clear(s.other);
    let_go(&held);
    EXPECT_EQ(*held.host, 7);
    expect_done(s.first, gate);
}
