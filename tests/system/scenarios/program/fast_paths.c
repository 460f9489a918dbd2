/* Calls that pass dispatch by: on a fast path, aimed straight at the driver, or once the library
 * has retired. */
#include "scenario.h"

#include <dlfcn.h>

enum {
    PITCH = 256,
    WIDTH = 40,
    HEIGHT = 20,
    SLICE_WORDS = PITCH / sizeof(word) * 32,
    RUN = 8, /* slices, which are enough to open a box */
    ONES = 0x01010101
};

static void launch_repeatedly(cudaStream_t stream)
{
    for (int i = 0; i < 3; i++)
        LAUNCH(nothing, stream, .value = 0);
}

static void expect_synchronize_waits(void)
{
    const volatile word *done = slow_work(NULL);
    MUST(cudaDeviceSynchronize());
    EXPECT(*done);
}

void repeats_stay_in_their_context(void)
{
    CUcontext first = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&first));
    launch_repeatedly(NULL);
    CUcontext second = create_context();
    MUST(cudaDeviceSynchronize());
    MUST(DRIVER(cuCtxSetCurrent)(first));
    launch_repeatedly(NULL);
    MUST(DRIVER(cuCtxSetCurrent)(second));
    expect_synchronize_waits();
    MUST(DRIVER(cuCtxDestroy)(second));
    MUST(DRIVER(cuCtxSetCurrent)(first));
}

void repeats_stay_on_their_device(void)
{
    MUST(cudaSetDevice(1));
    load_kernels();
    MUST(cudaDeviceSynchronize());
    MUST(cudaSetDevice(0));
    launch_repeatedly(NULL);
    MUST(cudaSetDevice(1));
    expect_synchronize_waits();
    MUST(cudaSetDevice(0));
}

/* Returns an event behind unfinished work, whose query has already been used once. */
static cudaEvent_t leave_a_debt(word *x)
{
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaEventQuery(event));
    slow_work(NULL);
    MUST(cudaEventRecord(event, NULL));
    upload(x, 1);
    return event;
}

void first_debt_is_paid_by_a_query_in_use(void)
{
    MUST(cudaEventQuery(leave_a_debt(device_words(1))));
}

void debt_outlasts_the_end_of_rewriting(void)
{
    cudaEvent_t event = leave_a_debt(device_words(1));
    share();
    MUST(cudaEventQuery(event));
}

void kept_block_goes_at_the_end_of_rewriting(void)
{
    word *x = device_words(1);
    word *block = allocate((size_t)4 * MIB);
    MUST(cudaFree(block));
    MUST(cudaDeviceSynchronize());
    volatile word *gate = gate_close(NULL);
    share();
    gate_open(gate);
    EXPECT_EQ(cudaMemset(block, 0, sizeof(word)), cudaErrorInvalidValue);
    EXPECT_EQ(cudaMemcpy(x, block, sizeof(word), cudaMemcpyDeviceToDevice), cudaErrorInvalidValue);
    EXPECT_EQ(cudaFree(block), cudaErrorInvalidValue);
    cudaGetLastError();
}

void padding_stays_hidden_after_the_end_of_rewriting(void)
{
    enum {
        SIZE = 2 * MIB,
        TAIL = 16
    };
    static const size_t excesses[] = {1, 2, 8, 257};
    char *x = (char *)device_words(SIZE / sizeof(word));
    char *tail = x + SIZE - TAIL;
    char host[512] = "";
    share();
    for (size_t i = 0; i < sizeof excesses / sizeof *excesses; i++) {
        size_t bytes = TAIL + excesses[i];
        EXPECT_EQ(cudaMemcpy(tail, host, bytes, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
        EXPECT_EQ(cudaMemcpy(host, tail, bytes, cudaMemcpyDeviceToHost), cudaErrorInvalidValue);
        EXPECT_EQ(cudaMemcpy(x, tail, bytes, cudaMemcpyDefault), cudaErrorInvalidValue);
        EXPECT_EQ(cudaMemset(tail, 0, bytes), cudaErrorInvalidValue);
    }
    cudaGetLastError();
    MUST(cudaMemcpy(tail, host, TAIL, cudaMemcpyHostToDevice));
    size_t size = 0;
    MUST(DRIVER(cuMemGetAddressRange)(NULL, &size, (CUdeviceptr)x));
    EXPECT_EQ(size, SIZE);
    EXPECT_EQ(cudaMemset2D(tail, PITCH, 0, TAIL + 1, 1), cudaErrorInvalidValue);
    cudaGetLastError();
}

/* Loading the library's kernels would wait for the gate. */
void new_context_waits_for_nothing_after_the_end_of_rewriting(void)
{
    CUcontext first = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&first));
    launch_repeatedly(NULL); /* so that the gate is not the first launch */
    share();
    CUcontext second = create_context();
    volatile word *gate = gate_close(NULL);
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    gate_open(gate);
    MUST(cudaStreamDestroy(stream));
    MUST(DRIVER(cuCtxDestroy)(second));
    MUST(DRIVER(cuCtxSetCurrent)(first));
}

/* The summary must call them uploads and downloads. */
void unified_copies_keep_their_kind_after_the_end_of_rewriting(void)
{
    word *x = device_words(1);
    word seen = 0;
    share();
    MUST(cudaMemcpy(x, &(word){7}, sizeof(word), cudaMemcpyDefault));
    MUST(cudaMemcpy(&seen, x, sizeof(word), cudaMemcpyDefault));
    EXPECT_EQ(seen, 7);
}

typedef cudaStream_t stream_getter(void);

/* NULL in a bare run. */
static stream_getter *find_stream_getter(void)
{
    return (stream_getter *)dlsym(RTLD_DEFAULT, "asyncfill_stream_get");
}

/* In the legacy stream, the slow work would be behind the gate. */
static void expect_current_stream_followed(stream_getter *get)
{
    cudaStream_t held = blocking_stream();
    cudaStream_t latest = blocking_stream();
    volatile word *gate = gate_close(held);
    launch_repeatedly(latest);
    await(slow_work(get ? get() : latest));
    gate_open(gate);
}

void current_stream_outlasts_the_end_of_rewriting(void)
{
    stream_getter *get = find_stream_getter();
    share();
    expect_current_stream_followed(get);
}

/* As by a module that is imported after MPI has started. */
void current_stream_is_first_wanted_after_the_end_of_rewriting(void)
{
    share();
    expect_current_stream_followed(find_stream_getter());
}

static CUresult set_slice(word *box, size_t slice)
{
    return DRIVER(cuMemsetD2D8)((CUdeviceptr)(box + slice * SLICE_WORDS), PITCH, 1, WIDTH, HEIGHT);
}

static void start_run(word *box)
{
    for (size_t slice = 0; slice < RUN; slice++)
        MUST(set_slice(box, slice));
}

/* Of a round size, so that it is padded where allocations are. */
static word *make_box(void)
{
    word *box = device_words((size_t)2 * RUN * SLICE_WORDS);
    start_run(box); /* the first sets up what later ones need, which may wait */
    MUST(cudaDeviceSynchronize());
    return box;
}

void slice_follows_a_kernel_after_the_end_of_rewriting(void)
{
    word *box = make_box();
    word *next = box + (size_t)RUN * SLICE_WORDS;
    volatile word *gate = gate_close(NULL);
    start_run(box);
    share();
    LAUNCH(store, NULL, .dst = next, .value = 7);
    MUST(set_slice(box, RUN));
    gate_open(gate);
    EXPECT_EQ(download(next), ONES);
}

void slice_without_a_context_fails_as_before(void)
{
    word *box = make_box();
    CUcontext context = NULL;
    volatile word *gate = gate_close(NULL);
    start_run(box);
    MUST(DRIVER(cuCtxPopCurrent)(&context));
    EXPECT_EQ(set_slice(box, RUN), CUDA_ERROR_INVALID_CONTEXT);
    MUST(DRIVER(cuCtxPushCurrent)(context));
    gate_open(gate);
    EXPECT_EQ(download(box + (size_t)RUN * SLICE_WORDS), 0);
}

static void expect_slice_returns_the_fault(bool by_event)
{
    word *box = make_box();
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaEventSynchronize(event));
    volatile word *gate = gate_close(NULL);
    LAUNCH(store, NULL, .dst = (word *)8, SLOWLY);
    MUST(cudaEventRecord(event, NULL));
    start_run(box);
    gate_open(gate);
    EXPECT_EQ(by_event ? cudaEventSynchronize(event) : cudaDeviceSynchronize(),
              cudaErrorIllegalAddress);
    EXPECT_EQ(set_slice(box, RUN), CUDA_ERROR_ILLEGAL_ADDRESS);
    abandon_resources();
}

void slice_returns_a_fault_that_a_synchronise_did(void)
{
    expect_slice_returns_the_fault(false);
}

void slice_returns_a_fault_that_an_event_did(void)
{
    expect_slice_returns_the_fault(true);
}

static void expect_synchronize_returns_the_fault(bool by_creation)
{
    cudaEvent_t event = new_event(cudaEventDisableTiming);
    MUST(cudaEventQuery(event));
    volatile word *gate = gate_close(NULL);
    LAUNCH(store, NULL, .dst = (word *)8, SLOWLY);
    MUST(cudaEventRecord(event, NULL));
    gate_open(gate);
    cudaError_t error = cudaSuccess;
    for (int i = 0; i < POLL_LIMIT_MS && (!error || error == cudaErrorNotReady); i++) {
        let_time_pass();
        error = by_creation ? cudaEventCreate(&event) : cudaEventQuery(event);
    }
    EXPECT_EQ(error, cudaErrorIllegalAddress);
    EXPECT_EQ(cudaDeviceSynchronize(), error);
    abandon_resources();
}

void synchronise_returns_a_fault_that_a_query_did(void)
{
    expect_synchronize_returns_the_fault(false);
}

void synchronise_returns_a_fault_that_making_an_event_did(void)
{
    expect_synchronize_returns_the_fault(true);
}
