/* Every way in which work can use an allocation counts when a barrier is dropped. */
#include "scenario.h"
#include "sim/sim.h"

/* The slow write of 7 to s.x has been submitted; only an unrelated memset orders the read. */
static void expect_seven_after_a_barrier(struct fixture s)
{
    clear(s.other);
    LAUNCH(add, s.second, .dst = s.seen, .src = s.x);
    EXPECT_EQ(download(s.seen), 7);
}

void barrier_still_orders_kernels_that_share(void)
{
    struct fixture s = make_fixture();
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    expect_seven_after_a_barrier(s);
}

void barrier_still_orders_a_chain(void)
{
    struct fixture s = make_fixture();
    cudaStream_t third = blocking_stream();
    LAUNCH(store, third, .dst = s.table, .value = 6, SLOWLY);
    clear(s.other);
    LAUNCH(add, s.first, .dst = s.x, .src = s.table, .value = 1);
    clear(s.other + 1);
    expect_seven_after_a_barrier(s);
}

void pointer_in_a_struct_counts(void)
{
    struct fixture s = make_fixture();
    MUST(launch_kernel(KERNEL_store, true, s.first,
                       (struct kernel_args){.dst = s.x, .value = 7, SLOWLY}));
    expect_seven_after_a_barrier(s);
}

void pointer_in_a_parameter_buffer_counts(void)
{
    struct fixture s = make_fixture();
    cudaFunction_t function = NULL;
    MUST(cudaGetFuncBySymbol(&function, kernel_stub(KERNEL_store, false)));
    struct kernel_args buffer = {.dst = s.x, .value = 7, .count = 1, SLOWLY};
    size_t size = sizeof buffer;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    MUST(DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, s.first, NULL, extra));
    expect_seven_after_a_barrier(s);
}

void end_pointer_counts(void)
{
    enum {
        WORDS = 128 /* round, so the next allocation may well begin where this one ends */
    };
    struct fixture s = make_fixture();
    word *x = device_words(WORDS);
    device_words(WORDS);
    LAUNCH(store_before, s.first, .dst = x + WORDS, .value = 7, SLOWLY);
    s.x = x + WORDS - 1;
    expect_seven_after_a_barrier(s);
}

void address_in_a_copy_counts(void)
{
    struct fixture s = make_fixture();
    upload_address(s.table, s.x);
    MUST(cudaDeviceSynchronize());
    LAUNCH(store_through, s.first, .src = s.table, .value = 7, SLOWLY);
    expect_seven_after_a_barrier(s);
}

void address_in_an_async_copy_counts(void)
{
    struct fixture s = make_fixture();
    MUST(cudaMemcpyAsync(s.table, &s.x, sizeof s.x, cudaMemcpyHostToDevice, s.second));
    MUST(cudaStreamSynchronize(s.second));
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    clear(s.other);
    LAUNCH(load_through, s.second, .dst = s.seen, .src = s.table);
    EXPECT_EQ(download(s.seen), 7);
}

void address_in_a_symbol_counts(void)
{
    struct fixture s = make_fixture();
    MUST(cudaMemcpyToSymbol(symbol_stub(SYMBOL_VARIABLE), &s.x, sizeof s.x, 0,
                            cudaMemcpyHostToDevice));
    LAUNCH(store_through_variable, s.first, .value = 7, SLOWLY);
    expect_seven_after_a_barrier(s);
}

static cudaTextureObject_t texture_over(void *words)
{
    struct cudaResourceDesc resource = {
        .resType = cudaResourceTypeLinear,
        .res.linear = {words, {32, 0, 0, 0, cudaChannelFormatKindUnsigned}, 4 * sizeof(word)}};
    struct cudaTextureDesc sampling = {.readMode = cudaReadModeElementType};
    cudaTextureObject_t texture = 0;
    MUST(cudaCreateTextureObject(&texture, &resource, &sampling, NULL));
    return texture;
}

void address_in_a_texture_counts(void)
{
    struct fixture s = make_fixture();
    cudaTextureObject_t texture = texture_over(s.x);
    upload(s.x, 7);
    MUST(cudaDeviceSynchronize());

    LAUNCH(read_texture, s.first, .dst = s.seen, .value = texture, SLOWLY);
    LAUNCH(store, s.second, .dst = s.other);
    clear(s.x);
    EXPECT_EQ(download(s.seen), 7);
    MUST(cudaDestroyTextureObject(texture));
}

void write_to_a_symbol_keeps_its_barrier(void)
{
    struct fixture s = make_fixture();
    void *variable = NULL;
    MUST(cudaGetSymbolAddress(&variable, symbol_stub(SYMBOL_VARIABLE)));
    upload(variable, 7);
    LAUNCH(read_variable, s.first, .dst = s.seen, SLOWLY);
    LAUNCH(store, s.second, .dst = s.other);
    MUST(cudaMemcpyToSymbol(symbol_stub(SYMBOL_VARIABLE), &(word){8}, sizeof(word), 0,
                            cudaMemcpyHostToDevice));
    LAUNCH(read_variable, s.second, .dst = s.x, SLOWLY);
    clear(variable);
    LAUNCH(read_variable, s.first, .dst = s.table);
    EXPECT_EQ(download(s.seen), 7);
    EXPECT_EQ(download(s.x), 8);
    EXPECT_EQ(download(s.table), 0);
}

static cudaGraphExec_t graph_of_add(cudaStream_t stream, struct kernel_args arguments)
{
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    MUST(launch_kernel(KERNEL_add, false, stream, arguments));
    cudaGraphExec_t graph = captured_graph(stream);
    MUST(cudaDeviceSynchronize());
    return graph;
}

void graph_before_a_barrier_uses_everything(void)
{
    struct fixture s = make_fixture();
    cudaGraphExec_t graph =
        graph_of_add(s.first, (struct kernel_args){.dst = s.x, .src = s.x, .value = 7, SLOWLY});
    MUST(cudaGraphLaunch(graph, s.first));
    expect_seven_after_a_barrier(s);
}

void graph_after_a_barrier_uses_everything(void)
{
    struct fixture s = make_fixture();
    cudaGraphExec_t graph = graph_of_add(s.second, (struct kernel_args){.dst = s.seen, .src = s.x});
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    clear(s.other);
    MUST(cudaGraphLaunch(graph, s.second));
    EXPECT_EQ(download(s.seen), 7);
}

void pool_memory_uses_everything(void)
{
    struct fixture s = make_fixture();
    void *pooled = NULL;
    MUST(cudaMallocAsync(&pooled, sizeof(word), s.first));
    MUST(cudaDeviceSynchronize());
    s.x = pooled;
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    expect_seven_after_a_barrier(s);
    MUST(cudaFreeAsync(pooled, s.first));
}

/* The barrier covered the non-blocking stream's kernel only by way of the event. */
void stream_that_waited_uses_everything(void)
{
    struct fixture s = make_fixture();
    cudaStream_t apart = non_blocking_stream();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    LAUNCH(store, apart, .dst = s.x, .value = 7, SLOWLY);
    MUST(cudaEventRecord(event, apart));
    MUST(cudaStreamWaitEvent(s.first, event, 0));
    expect_seven_after_a_barrier(s);
}

void destroyed_stream_is_still_waited_for(void)
{
    struct fixture s = make_fixture();
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamDefault));
    LAUNCH(store, stream, .dst = s.x, .value = 7, SLOWLY);
    MUST(cudaStreamDestroy(stream));
    s.second = blocking_stream(); /* likely the same handle */
    expect_seven_after_a_barrier(s);
}

void barrier_still_orders_pinned_copies(void)
{
    struct fixture s = make_fixture();
    /* Large, since the driver reads a small pinned source at once if its own stream is idle. */
    word *pinned = pinned_words(MIB_WORDS);
    word *seen = device_words(MIB_WORDS);
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    MUST(cudaMemcpyAsync(pinned, s.x, sizeof(word), cudaMemcpyDeviceToHost, s.first));
    clear(s.other);
    MUST(cudaMemcpyAsync(seen, pinned, MIB, cudaMemcpyHostToDevice, s.second));
    EXPECT_EQ(download(seen), 7);
}

/* These three go past whatever is kept track of. */
void barrier_orders_many_streams(void)
{
    enum {
        STREAMS = 150
    };
    struct fixture s = make_fixture();
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    for (word i = 0; i < STREAMS; i++) {
        clear(s.other);
        LAUNCH(add, blocking_stream(), .dst = s.x, .src = s.x, .value = 1);
    }
    EXPECT_EQ(download(s.x), 7 + STREAMS);
}

void barrier_orders_many_writes(void)
{
    enum {
        WRITES = 2500
    };
    struct fixture s = make_fixture();
    word *many = device_words(WRITES);
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    for (word i = 0; i < WRITES; i++)
        clear(many + i);
    expect_seven_after_a_barrier(s);
}

void barrier_orders_a_long_run_of_kernels(void)
{
    enum {
        LAUNCHES = 2500
    };
    struct fixture s = make_fixture();
    for (word i = 0; i < LAUNCHES; i++)
        LAUNCH(store, s.first, .dst = s.table);
    LAUNCH(store, s.first, .dst = s.x, .value = 7, SLOWLY);
    expect_seven_after_a_barrier(s);
}

/* The last write's kernel runs in a stream of its own, so only their order gives the right word.
 * The counts put the end of the table of uses on a write, on a kernel, and to either side. */
void every_one_of_many_writes_is_waited_for(void)
{
    enum {
        MOST = 514,
        FEWEST = 509
    };
    struct fixture s = make_fixture();
    cudaStream_t last = blocking_stream();
    word *buffers[MOST];
    for (word i = 0; i < MOST; i++)
        buffers[i] = allocate(5 * sizeof(word));
    for (word round = 2 * FEWEST; round <= 2 * MOST; round++) {
        word count = round / 2;
        clear(s.x);
        MUST(cudaDeviceSynchronize());
        LAUNCH(store, s.first, .dst = s.x);
        if (round % 2)
            LAUNCH(store, s.second, .dst = s.other);
        for (word i = 0; i < count; i++) {
            clear(buffers[i]);
            LAUNCH(store, i + 1 < count ? s.first : last, .dst = buffers[i], .value = 7);
        }
        MUST(cudaDeviceSynchronize());
        for (word i = 0; i < count; i++)
            EXPECT_EQ(download(buffers[i]), 7);
    }
    for (word i = 0; i < MOST; i++)
        MUST(cudaFree(buffers[i]));
}

void write_before_a_texture_is_bound_counts(void)
{
    struct fixture s = make_fixture();
    upload(s.x, 7);
    MUST(cudaDeviceSynchronize());
    LAUNCH(store, s.first, .dst = s.other, SLOWLY);
    clear(s.x);
    cudaTextureObject_t texture = texture_over(s.x);
    LAUNCH(read_texture, s.second, .dst = s.seen, .value = texture);
    MUST(cudaStreamSynchronize(s.second));
    EXPECT_EQ(download(s.seen), 0);
    MUST(cudaDestroyTextureObject(texture));
}

/* The flag must stay clear while the gate holds the barrier back. */
static void expect_set_after(volatile word *gate, const volatile word *flag)
{
    await(slow_work(non_blocking_stream()));
    EXPECT_EQ(*flag, 0);
    gate_open(gate);
    await(flag);
}

void pinned_flag_comes_after_the_barrier(void)
{
    struct fixture s = make_fixture();
    word *flag = pinned_words(1);
    volatile word *gate = gate_close(s.first);
    clear(s.x);
    LAUNCH(store, s.second, .dst = flag, .value = 1);
    expect_set_after(gate, flag);
}

void polled_memset_comes_after_the_barrier(void)
{
    struct fixture s = make_fixture();
    word *flag = pinned_words(1);
    LAUNCH(poll, non_blocking_stream(), .dst = flag, .src = s.x, .value = 0x01010101);
    volatile word *gate = gate_close(s.first);
    MUST(cudaMemset(s.x, 1, sizeof(word)));
    expect_set_after(gate, flag);
}

static bool starts_early(cudaStream_t stream, word *dst)
{
    __typeof__(&sim_count) count = DRIVER(sim_count);
    uint64_t before = count(SIM_EARLY_STARTS);
    CUfunction function = NULL;
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {1, 1, 1, 1, 1, 1, 0, stream, &early, 1};
    void *parameters[] = {&(struct kernel_args){.dst = dst, .count = 1}};
    MUST(cudaGetFuncBySymbol(&function, kernel_stub(KERNEL_store, true)));
    MUST(DRIVER(cuLaunchKernelEx)(&config, function, parameters, NULL));
    return count(SIM_EARLY_STARTS) != before;
}

void dependent_launch_stays_behind_the_barrier(void)
{
    struct fixture s = make_fixture();
    EXPECT(starts_early(s.first, s.x));
    clear(s.other);
    EXPECT(!starts_early(s.first, s.x));
}
