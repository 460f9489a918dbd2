/* Driver calls through the hooks and past them. What a hook adds is less than two processes differ
 * by, so one process does both.
 *
 * Request: ROW hooked|direct COUNT STREAMS BUFFERS, where the last two are the least that must be
 * live. With no stream, the calls use the default one.
 * Reply: the host's nanoseconds an iteration, and the MiB by which resident memory grew.
 */
#include "calls.h"
#include "protocol/serve.h"

enum {
    WARM_UP_MAX = 16,
    SET_UP_SECONDS = 20,
    STREAMS_MAX = 10000,
    BUFFERS_MAX = 1000000,
    QUICK_TO_FREE = 100
};

static CUdeviceptr buffers[BUFFERS_MAX];
static CUstream streams[STREAMS_MAX];
static size_t buffer_count, stream_count;

/* Each batch uses the same objects, spread over all that there are. */
struct target {
    CUdeviceptr buffer;
    CUstream stream;
};

static void launch(const struct gpu *through, struct target on)
{
    gpu_launch(through, on.buffer, on.stream);
}

static void set(const struct gpu *through, struct target on)
{
    MUST(through->cuMemsetD32Async(on.buffer, 0, 1, on.stream));
}

static void memset_and_launch(const struct gpu *through, struct target on)
{
    MUST(through->cuMemsetD8(on.buffer, 1, sizeof(int)));
    launch(through, on);
}

static void upload_and_launch(const struct gpu *through, struct target on)
{
    static unsigned value;
    value++;
    MUST(through->cuMemcpyHtoD(on.buffer, &value, sizeof value));
    launch(through, on);
}

static void synchronize(const struct gpu *through, struct target on)
{
    MUST(through->cuStreamSynchronize(on.stream));
}

static void launch_and_synchronize(const struct gpu *through, struct target on)
{
    launch(through, on);
    synchronize(through, on);
}

static void stream_and_event(const struct gpu *through, struct target on)
{
    CUevent event = NULL;
    MUST(through->cuStreamCreate(&on.stream, CU_STREAM_DEFAULT));
    MUST(through->cuEventCreate(&event, CU_EVENT_DEFAULT));
    launch(through, on);
    MUST(through->cuEventRecord(event, on.stream));
    MUST(through->cuEventSynchronize(event));
    MUST(through->cuEventDestroy(event));
    MUST(through->cuStreamDestroy(on.stream));
}

static void query(const struct gpu *through, struct target on)
{
    CUdeviceptr base = 0;
    size_t size = 0;
    MUST(through->cuMemGetAddressRange(&base, &size, on.buffer));
}

/* Misses the processor's caches, in the driver's tables as in ours. */
static void query_at_random(const struct gpu *through, struct target on)
{
    static uint64_t state;
    state = state * 6364136223846793005U + 1;
    on.buffer = buffers[(state >> 33) % buffer_count];
    query(through, on);
}

static const struct row {
    const char *name;
    void (*iterate)(const struct gpu *through, struct target on); /* NULL for the threads */
} rows[] = {
    {"launch", launch},
    {"memset-async", set},
    {"memset", memset_and_launch},
    {"copy", upload_and_launch},
    {"sync", launch_and_synchronize},
    {"idle-sync", synchronize},
    {"stream-event", stream_and_event},
    {"query", query},
    {"query-random", query_at_random},
    {"threads", NULL},
};

static const struct row *find_row(const char *name)
{
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    errx(EXIT_FAILURE, "nothing is called '%s'", name);
}

/* Returns the number of iterations. */
static size_t run_batch(const struct row *row, const struct gpu *through, size_t count)
{
    if (!row->iterate)
        return threads_launch(through, count);
    for (size_t i = 0; i < count; i++)
        row->iterate(through, (struct target){buffers[i * buffer_count / count],
                                              streams[i * stream_count / count]});
    return count;
}

static void answer(const struct request *asked)
{
    const struct row *row = find_row(asked->row);
    const struct gpu *through = strcmp(asked->variant, "direct") == 0 ? &direct : &hooked;
    size_t count = asked->numbers[0];
    double resident = resident_mib();
    /* A default-stream write keeps the library reading launches' parameters. */
    MUST(hooked.cuMemsetD32Async(buffers[0], 0, 1, NULL));
    MUST(hooked.cuCtxSynchronize());
    run_batch(row, through, count / 4 < WARM_UP_MAX ? count / 4 : WARM_UP_MAX);
    double start = now_us();
    size_t iterations = run_batch(row, through, count);
    double took_us = now_us() - start;
    /* The library skips a wait for work that it has not seen. */
    MUST(direct.cuCtxSynchronize());
    printf("@ 0 %.2f %.2f\n", took_us * 1e3 / (double)iterations, resident_mib() - resident);
}

/* False if the driver is too slow. */
static bool make_objects(size_t least_streams, size_t least_buffers)
{
    static double spent_us;
    if (least_streams > STREAMS_MAX || least_buffers > BUFFERS_MAX)
        errx(EXIT_FAILURE, "too many streams or buffers");
    while (stream_count < least_streams || buffer_count < least_buffers) {
        if (spent_us > SET_UP_SECONDS * 1e6)
            return false;
        double start = now_us();
        if (stream_count < least_streams)
            streams[stream_count++] = gpu_stream();
        else
            buffers[buffer_count++] = gpu_allocate();
        spent_us += now_us() - start;
    }
    return true;
}

int main(void)
{
    gpu_start();
    buffers[buffer_count++] = gpu_allocate();
    serve_ready();
    for (struct request asked; serve_next(&asked);) {
        if (make_objects(asked.numbers[1], asked.numbers[2]))
            answer(&asked);
        else
            serve_skip("the driver takes too long to make so many");
    }
    if (stream_count + buffer_count > QUICK_TO_FREE)
        _exit(EXIT_SUCCESS); /* the driver's exit handler would free each object in turn */
    return EXIT_SUCCESS;
}
