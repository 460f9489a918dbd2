/* Runs of short calls that may be held and submitted as graphs. A length gets its graph after two
 * runs. */
#include "scenario.h"
#include "sim/sim.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    ROUNDS_TO_BUILD = 5,
    WORDS = 64
};

/* The kernel, its arguments, its grid and the kind of write all change from round to round. */
static void expect_order_kept(cudaStream_t stream)
{
    word *x = device_words(WORDS);
    word expected[WORDS] = {0};
    for (word round = 0; round < 400; round++) {
        word at = 1 + round % (WORDS - 2);
        if (round % 3) {
            MUST(cudaMemsetAsync(x + at, (int)round, sizeof(word), stream));
            expected[at] = (round & 0xff) * 0x01010101U;
        } else {
            word sent[] = {round, ~round};
            MUST(cudaMemcpyAsync(x + at, sent, sizeof sent, cudaMemcpyHostToDevice, stream));
            memcpy(expected + at, sent, sizeof sent);
        }
        struct kernel_args mixed = {.dst = x, .src = x + at, .value = round};
        MUST(launch_kernel(KERNEL_mix, round % 5 == 0, stream, mixed));
        expected[0] = expected[0] * 31 + expected[at] * 7 + round;
        if (round % 7 < 3)
            MUST(launch_grid(KERNEL_nothing, false, 1 + round, 1, stream, mixed));
    }
    word found[WORDS];
    MUST(cudaMemcpyAsync(found, x, sizeof found, cudaMemcpyDeviceToHost, stream));
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(memcmp(found, expected, sizeof found), 0);
}

void long_runs_keep_their_order(void)
{
    expect_order_kept(NULL);
    expect_order_kept(non_blocking_stream());
    expect_order_kept(blocking_stream());
}

void short_runs_of_every_length_keep_their_order(void)
{
    word *x = device_words(1);
    word expected = 0;
    for (word round = 0; round < ROUNDS_TO_BUILD * 20; round++) {
        for (word i = 0; i <= round / ROUNDS_TO_BUILD; i++) {
            LAUNCH(mix, NULL, .dst = x, .src = x, .value = round + i);
            expected = expected * 38 + round + i;
        }
        EXPECT_EQ(download(x), expected);
    }
}

/* From one buffer, which changes at once. The last overwrites the middle of the others. */
void adjacent_uploads_keep_their_bytes(void)
{
    enum {
        PIECES = 100,
        BYTES = PIECES * (PIECES + 1) / 2
    };
    unsigned char *device = (unsigned char *)device_words(BYTES);
    unsigned char *sent = noise(BYTES, 1);
    unsigned char *found = noise(BYTES, 2);
    unsigned char piece[PIECES];
    make_known(KERNEL_nothing, NULL, (struct kernel_args){0});
    for (size_t size = 1, at = 0; size <= PIECES; at += size++) {
        MUST(cudaMemcpy(device + at, memcpy(piece, sent + at, size), size, cudaMemcpyHostToDevice));
        memset(piece, 0, size);
    }
    MUST(cudaMemcpy(device + BYTES - 50, memset(sent + BYTES - 50, 1, 9), 9, cudaMemcpyDefault));
    MUST(cudaMemcpy(found, device, BYTES, cudaMemcpyDeviceToHost));
    EXPECT_EQ(memcmp(found, sent, BYTES), 0);
}

void held_work_reaches_a_host_that_polls(void)
{
    make_instruments_known(NULL);
    for (int round = 0; round < ROUNDS_TO_BUILD; round++) {
        LAUNCH(nothing, NULL, .value = 0);
        await(slow_work(NULL));
        usleep(round == 2 ? 20000 : 0); /* long enough for the timer to stop ticking */
    }
}

void upload_in_a_run_reads_its_pinned_source_in_turn(void)
{
    word *x = device_words(1);
    word *pinned = pinned_words(1);
    cudaStream_t stream = non_blocking_stream();
    make_known(KERNEL_store, stream, (struct kernel_args){.dst = x});
    LAUNCH(store, stream, .dst = pinned, .value = 7, SLOWLY);
    MUST(cudaMemcpyAsync(x, pinned, sizeof(word), cudaMemcpyHostToDevice, stream));
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(x), 7);
}

/* Whichever comes first, the write must not need one of the multiprocessors that the kernel takes.
 */
static void release_a_full_grid(bool is_upload, bool write_is_first)
{
    word *flag = device_words(2);
    cudaStream_t writing = blocking_stream();
    cudaStream_t polling = blocking_stream();
    unsigned blocks = 2 * (unsigned)device_attribute(cudaDevAttrMultiProcessorCount);
    struct kernel_args poll = {.dst = flag + 1, .src = flag, .value = 0x01010101};
    make_instruments_known(writing);
    for (int turn = 0; turn < 2; turn++) {
        if (turn == write_is_first)
            MUST(launch_grid(KERNEL_poll, false, blocks, 1024, polling, poll));
        else if (is_upload)
            MUST(cudaMemcpyAsync(flag, &poll.value, sizeof(word), cudaMemcpyDefault, writing));
        else
            MUST(cudaMemsetAsync(flag, 1, sizeof(word), writing));
    }
    MUST(cudaStreamSynchronize(polling));
    EXPECT_EQ(download(flag + 1), 1);
}

void write_in_a_run_needs_no_sm(void)
{
    release_a_full_grid(false, false);
    release_a_full_grid(true, false);
    release_a_full_grid(true, true);
}

void held_upload_orders_only_what_came_before_it(void)
{
    word *x = device_words(2);
    cudaStream_t apart = non_blocking_stream();
    make_instruments_known(NULL);
    make_known(KERNEL_store, NULL, (struct kernel_args){.dst = x});
    LAUNCH(store, NULL, .dst = x, .value = 7, SLOWLY);
    upload(x + 1, 1);
    volatile word *gate = gate_close(NULL);
    word found = 0;
    MUST(cudaMemcpyAsync(&found, x, sizeof found, cudaMemcpyDeviceToHost, apart));
    MUST(cudaStreamSynchronize(apart));
    EXPECT_EQ(found, 7);
    gate_open(gate);
}

/* Of every size that the mailbox takes, and after runs of every short length. */
void readback_ends_a_run_and_joins_its_graph(void)
{
    word *x = device_words(WORDS + 1);
    word found[WORDS + 1];
    for (word round = 0; round < 400; round++) {
        word count = 1 + round % (WORDS + 1);
        word adds = 1 + round / 20;
        LAUNCH(store, NULL, .dst = x, .value = ~round, .count = WORDS + 1);
        upload(x, round);
        for (word i = 0; i < adds; i++)
            LAUNCH(add, NULL, .dst = x, .src = x, .value = 1);
        MUST(cudaMemcpy(found, x, count * sizeof(word), cudaMemcpyDeviceToHost));
        EXPECT_EQ(found[0], round + adds);
        EXPECT(count == 1 || found[count - 1] == ~round);
    }
}

/* With no fence: outside a graph, a kernel's end publishes its writes to the host. */
void host_sees_data_before_a_later_kernels_flag(void)
{
    enum {
        DATA_WORDS = 16384
    };
    volatile word *data = pinned_words(DATA_WORDS);
    volatile word *flag = pinned_words(1);
    cudaStream_t stream = non_blocking_stream();
    for (word round = 1; round <= 40; round++) {
        LAUNCH(store, stream, .dst = (word *)data, .value = round, .count = DATA_WORDS);
        LAUNCH(store, stream, .dst = (word *)flag, .value = 1);
        LAUNCH(nothing, stream, .value = 0);
        await(flag);
        for (size_t i = DATA_WORDS; i; i -= 16)
            EXPECT_EQ(data[i - 1], round);
        MUST(cudaStreamSynchronize(stream));
        *flag = 0;
    }
}

static uint64_t graphs_for(struct kernel_args arguments)
{
    uint64_t before = UNHOOKED(sim_count)(SIM_GRAPH_LAUNCHES);
    for (int round = 0; round < ROUNDS_TO_BUILD; round++)
        make_known(KERNEL_store, NULL, arguments);
    return UNHOOKED(sim_count)(SIM_GRAPH_LAUNCHES) - before;
}

void kernels_that_reach_the_host_join_no_graph(void)
{
    word *x = device_words(2);
    word *pinned = pinned_words(2);
    EXPECT(graphs_for((struct kernel_args){.dst = x}));
    EXPECT_EQ(graphs_for((struct kernel_args){.dst = pinned + 1}), 0);
    EXPECT_EQ(graphs_for((struct kernel_args){.dst = managed_words(1)}), 0);
    for (word i = 0; i < 100; i++)
        upload_address(x, NULL);
    upload_address(x, pinned);
    EXPECT_EQ(graphs_for((struct kernel_args){.dst = x}), 0);
}

static enum sim_step do_nothing(struct sim_launch *launch)
{
    (void)launch;
    return SIM_DONE;
}

static uint64_t graphs_for_parameters(const struct sim_kernel *kernel, void **parameters)
{
    CUmodule module = NULL;
    CUfunction function = NULL;
    UNHOOKED(sim_register_kernel)(kernel);
    MUST(DRIVER(cuModuleLoadData)(&module, ""));
    MUST(DRIVER(cuModuleGetFunction)(&function, module, kernel->name));
    __typeof__(&cuLaunchKernel) launch = DRIVER(cuLaunchKernel);
    uint64_t before = UNHOOKED(sim_count)(SIM_GRAPH_LAUNCHES);
    for (int round = 0; round < 3 * ROUNDS_TO_BUILD; round++) {
        MUST(launch(function, 1, 1, 1, 1, 1, 1, 0, NULL, parameters, NULL));
        MUST(cudaDeviceSynchronize());
    }
    return UNHOOKED(sim_count)(SIM_GRAPH_LAUNCHES) - before;
}

static uint64_t graphs_for_a_pointer_after_an_int(const word *address)
{
    void *parameters[] = {&(int){0}, &(uint64_t){(uintptr_t)address | UINT64_C(1) << 60}};
    return graphs_for_parameters(&(struct sim_kernel){"int_first", do_nothing, {4, 8}}, parameters);
}

static uint64_t graphs_for_a_pointer_in_halves(const word *address)
{
    void *parameters[] = {&address, (char *)&address + 4};
    return graphs_for_parameters(&(struct sim_kernel){"halves", do_nothing, {4, 4}}, parameters);
}

void kernels_with_a_pinned_pointer_in_halves_join_no_graph(void)
{
    const word *pinned = pinned_words(1);
    EXPECT(graphs_for_a_pointer_in_halves(device_words(1)));
    EXPECT_EQ(graphs_for_a_pointer_in_halves(pinned), 0);
}

void kernels_with_a_tagged_pinned_pointer_join_no_graph(void)
{
    const word *pinned = pinned_words(1);
    EXPECT(graphs_for_a_pointer_after_an_int(device_words(1)));
    EXPECT_EQ(graphs_for_a_pointer_after_an_int(pinned), 0);
}

void runs_in_two_streams_wait_for_no_other(void)
{
    cudaStream_t stuck = non_blocking_stream();
    cudaStream_t free_to_run = non_blocking_stream();
    make_instruments_known(stuck);
    for (int round = 0; round < ROUNDS_TO_BUILD; round++) {
        LAUNCH(nothing, stuck, .value = 0);
        volatile word *gate = gate_close(stuck);
        cudaStreamQuery(stuck);
        LAUNCH(nothing, free_to_run, .value = 0);
        LAUNCH(nothing, free_to_run, .value = 1);
        MUST(cudaStreamSynchronize(free_to_run));
        gate_open(gate);
    }
}

static pthread_barrier_t turns;
static const volatile word *_Atomic held_mark;

static void *record_events(void *event)
{
    for (int i = 0; i < 3; i++)
        MUST(cudaEventRecord(event, NULL));
    pthread_barrier_wait(&turns);
    pthread_barrier_wait(&turns);
    MUST(cudaEventRecord(event, NULL));
    MUST(cudaEventSynchronize(event));
    EXPECT(*held_mark);
    return NULL;
}

void event_of_another_thread_follows_held_work(void)
{
    pthread_t thread;
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    make_instruments_known(NULL);
    MUST(pthread_barrier_init(&turns, NULL, 2));
    MUST(pthread_create(&thread, NULL, record_events, event));
    pthread_barrier_wait(&turns);
    held_mark = slow_work(NULL);
    pthread_barrier_wait(&turns);
    MUST(pthread_join(thread, NULL));
}

void capture_outlasts_the_end_of_our_graphs(void)
{
    word *x = device_words(1);
    cudaStream_t stream = non_blocking_stream();
    for (int round = 0; round < ROUNDS_TO_BUILD; round++)
        make_known(KERNEL_add, stream, (struct kernel_args){.dst = x, .src = x, .value = 1});
    LAUNCH(add, stream, .dst = x, .src = x, .value = 100); /* this is no part of the capture */
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(cudaFuncSetAttribute(kernel_stub(KERNEL_add, false),
                              cudaFuncAttributeMaxDynamicSharedMemorySize, 1024));
    LAUNCH(add, stream, .dst = x, .src = x, .value = 1000);
    cudaGraphExec_t graph = captured_graph(stream);
    MUST(cudaGraphLaunch(graph, stream));
    MUST(cudaGraphLaunch(graph, stream));
    MUST(cudaStreamSynchronize(stream));
    EXPECT_EQ(download(x), 2100 + 3 * ROUNDS_TO_BUILD);
}
