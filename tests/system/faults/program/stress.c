/* Many threads, each taking random steps on buffers of its own and checking them. SIM_SEED chooses
 * the steps. */
#include "program.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum {
    THREADS = 32,
    VISITS = 3, /* to a context, by each thread */
    STEPS = 60, /* in each visit */
    STEPS_BETWEEN_TURNS = 20,
    YIELD_ODDS = 150
};

/* What the threads in one context share. */
struct venue {
    struct gpu gpu;
    CUstream stream;
    pthread_rwlock_t captures; /* CUDA forbids synchronising a context that has one open */
};

enum lane {
    OWN,
    SHARED,
    LEGACY,
    PER_THREAD,
    APART,
    LANE_COUNT
};

struct visit {
    struct venue *venue;
    CUstream streams[LANE_COUNT];
    struct buffer totals[LANE_COUNT]; /* each is written in its own stream alone */
    struct buffer input;
};

static struct venue common;
static unsigned sharers;
static pthread_barrier_t gate;
static _Thread_local unsigned seed;

static unsigned pick(unsigned count)
{
    return (unsigned)rand_r(&seed) % count;
}

static void write_input(struct visit *visit)
{
    if (pick(2))
        set(visit->input, pick(1000));
    else
        upload(visit->input, pick(1000), SMALL);
}

static void write_then_read(struct visit *visit)
{
    enum lane lane = pick(8) ? pick(LEGACY + 1) : PER_THREAD;
    write_input(visit);
    mix(visit->totals[lane], visit->input, visit->streams[lane]);
}

static void use_a_temporary(struct visit *visit)
{
    struct buffer temporary = buffer_new((size_t)SMALL << pick(4));
    set(temporary, pick(1000));
    mix(visit->totals[OWN], temporary, visit->streams[OWN]);
    buffer_free(temporary);
}

/* Only the upload's wait puts the non-blocking stream behind the kernel. */
static void lean_on_a_wait(struct visit *visit)
{
    enum lane lane = pick(APART);
    upload(visit->input, pick(1000), SMALL);
    verify_in(visit->totals[lane], visit->streams[APART]);
}

/* And here, only the memset's barrier. */
static void lean_on_a_barrier(struct visit *visit)
{
    set(visit->input, pick(1000));
    mix(visit->totals[SHARED], visit->input, visit->streams[SHARED]);
    MUST(cuStreamSynchronize(visit->streams[SHARED]));
    verify_in(visit->totals[OWN], visit->streams[APART]);
}

static void replace_stream(struct visit *visit)
{
    MUST(cuStreamDestroy(visit->streams[OWN]));
    visit->streams[OWN] = stream_new(CU_STREAM_DEFAULT);
    set(visit->input, pick(1000));
    verify_in(visit->totals[OWN], visit->streams[OWN]);
}

static void poll_a_stream(struct visit *visit)
{
    enum lane lane = pick(APART);
    while (cuStreamQuery(visit->streams[lane]) == CUDA_ERROR_NOT_READY)
        continue;
    verify_in(visit->totals[lane], visit->streams[APART]);
}

static void replay_a_graph(struct visit *visit)
{
    CUstream stream = visit->streams[APART];
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    pthread_rwlock_rdlock(&visit->venue->captures);
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    mix(visit->totals[APART], visit->totals[APART], stream);
    MUST(cuStreamEndCapture(stream, &graph));
    pthread_rwlock_unlock(&visit->venue->captures);
    MUST(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    MUST(cuGraphLaunch(runnable, stream));
    verify_in(visit->totals[APART], stream);
    MUST(cuGraphExecDestroy(runnable));
    MUST(cuGraphDestroy(graph));
}

static void wait_for_everything(struct visit *visit)
{
    pthread_rwlock_wrlock(&visit->venue->captures);
    MUST(cuCtxSynchronize());
    pthread_rwlock_unlock(&visit->venue->captures);
    verify_in(visit->totals[pick(APART)], visit->streams[APART]);
}

static void take_a_step(struct visit *visit)
{
    static void (*const rarer[])(struct visit *) = {
        use_a_temporary, use_a_temporary, lean_on_a_wait, lean_on_a_barrier,
        replace_stream,  poll_a_stream,   replay_a_graph, wait_for_everything};
    if (pick(3))
        write_then_read(visit);
    else
        rarer[pick(COUNT(rarer))](visit);
}

/* Calls that overlap are seldom rewritten. So one thread has a turn alone, and the rest start again
 * behind its dropped barrier and skipped wait. */
static void take_turns(struct visit *visit)
{
    int place = pthread_barrier_wait(&gate);
    if (place != 0) {
        mix(visit->totals[OWN], visit->input, visit->streams[OWN]);
        MUST(cuCtxSynchronize());
        mix(visit->totals[OWN], visit->input, visit->streams[OWN]);
        set(visit->input, pick(1000));
        upload(visit->input, pick(1000), SMALL);
    }
    pthread_barrier_wait(&gate);
}

static void pay_a_visit(struct venue *venue)
{
    gpu_use(venue->gpu);
    struct visit visit = {
        .venue = venue,
        .streams = {stream_new(CU_STREAM_DEFAULT), venue->stream, NULL, CU_STREAM_PER_THREAD,
                    stream_new(CU_STREAM_NON_BLOCKING)},
        .input = buffer_new(SMALL),
    };
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        visit.totals[lane] = buffer_ready(SMALL);
    for (int step = 0; step < STEPS; step++) {
        if (step % STEPS_BETWEEN_TURNS == 0)
            take_turns(&visit);
        take_a_step(&visit);
    }
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        verify(visit.totals[lane]);
        buffer_free(visit.totals[lane]);
    }
    MUST(cuStreamDestroy(visit.streams[OWN]));
    MUST(cuStreamDestroy(visit.streams[APART]));
    buffer_free(visit.input);
}

static void open_venue(struct venue *venue, struct gpu gpu)
{
    venue->gpu = gpu;
    venue->stream = stream_new(CU_STREAM_DEFAULT);
    pthread_rwlock_init(&venue->captures, NULL);
}

static void *run_thread(void *argument)
{
    unsigned index = (unsigned)(uintptr_t)argument;
    const char *given = getenv("SIM_SEED");
    seed = index + THREADS * (given ? (unsigned)strtoul(given, NULL, 10) : 0);
    pthread_barrier_wait(&gate);
    for (int visit = 0; visit < VISITS; visit++) {
        if (index < sharers) {
            pay_a_visit(&common);
            continue;
        }
        struct venue own;
        open_venue(&own, gpu_create((CUdevice)(index % 2)));
        pay_a_visit(&own);
        MUST(cuCtxDestroy(own.gpu.context));
        pthread_rwlock_destroy(&own.captures);
    }
    return NULL;
}

/* With few cores a thread would otherwise finish within one time slice. */
static int sometimes_yield(const char *symbol, const void *caller)
{
    static _Thread_local unsigned calls;
    (void)symbol;
    if ((++calls + (uintptr_t)caller) % YIELD_ODDS == 0)
        sched_yield();
    return CUDA_SUCCESS;
}

static void run_crowd(unsigned sharing)
{
    static const struct sim_watcher watcher = {.before = sometimes_yield};
    pthread_t threads[THREADS];
    sim_watch(&watcher);
    sharers = sharing;
    if (sharers)
        open_venue(&common, gpu_retain(0)); /* otherwise the threads race to start the library */
    pthread_barrier_init(&gate, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_thread, (void *)i) != 0)
            fail("cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

void crowd_shared(void)
{
    run_crowd(THREADS);
}

void crowd_separate(void)
{
    run_crowd(0);
}

void crowd_mixed(void)
{
    run_crowd(THREADS / 2);
}
