/* Many threads, each taking random steps on buffers of its own and checking them. SIM_SEED chooses
 * the steps. */
#include "program.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum {
    THREADS = 32,
    SESSIONS = 3, /* in a context, for each thread */
    STEPS = 60,   /* in each session */
    STEPS_BETWEEN_TURNS = 20,
    YIELD_ODDS = 150
};

/* What the threads in one context share. */
struct shared_context {
    struct gpu_context gpu;
    CUstream stream;
    pthread_rwlock_t captures; /* CUDA forbids synchronising a context that has one open */
};

enum stream_role {
    OWN,
    SHARED,
    LEGACY,
    PER_THREAD,
    APART,
    ROLE_COUNT
};

struct session {
    struct shared_context *shared;
    CUstream streams[ROLE_COUNT];
    struct shadow_buffer totals[ROLE_COUNT]; /* each is written in its own stream alone */
    struct shadow_buffer input;
};

static struct shared_context common;
static unsigned sharers;
static pthread_barrier_t gate;
static _Thread_local unsigned seed;

static unsigned pick(unsigned count)
{
    return (unsigned)rand_r(&seed) % count;
}

static void write_input(struct session *session)
{
    if (pick(2))
        set(session->input, pick(1000));
    else
        upload(session->input, pick(1000), SMALL);
}

static void write_then_read(struct session *session)
{
    enum stream_role role = pick(8) ? pick(LEGACY + 1) : PER_THREAD;
    write_input(session);
    mix(session->totals[role], session->input, session->streams[role]);
}

static void use_a_temporary(struct session *session)
{
    struct shadow_buffer temporary = buffer_new((size_t)SMALL << pick(4));
    set(temporary, pick(1000));
    mix(session->totals[OWN], temporary, session->streams[OWN]);
    buffer_free(temporary);
}

/* Only the upload's wait puts the non-blocking stream behind the kernel. */
static void rely_on_a_wait(struct session *session)
{
    enum stream_role role = pick(APART);
    upload(session->input, pick(1000), SMALL);
    verify_in(session->totals[role], session->streams[APART]);
}

/* And here, only the memset's barrier. */
static void rely_on_a_barrier(struct session *session)
{
    set(session->input, pick(1000));
    mix(session->totals[SHARED], session->input, session->streams[SHARED]);
    MUST(cuStreamSynchronize(session->streams[SHARED]));
    verify_in(session->totals[OWN], session->streams[APART]);
}

static void replace_stream(struct session *session)
{
    MUST(cuStreamDestroy(session->streams[OWN]));
    session->streams[OWN] = stream_new(CU_STREAM_DEFAULT);
    set(session->input, pick(1000));
    verify_in(session->totals[OWN], session->streams[OWN]);
}

static void poll_a_stream(struct session *session)
{
    enum stream_role role = pick(APART);
    while (cuStreamQuery(session->streams[role]) == CUDA_ERROR_NOT_READY)
        continue;
    verify_in(session->totals[role], session->streams[APART]);
}

static void replay_a_graph(struct session *session)
{
    CUstream stream = session->streams[APART];
    CUgraph graph = NULL;
    CUgraphExec runnable = NULL;
    pthread_rwlock_rdlock(&session->shared->captures);
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    mix(session->totals[APART], session->totals[APART], stream);
    MUST(cuStreamEndCapture(stream, &graph));
    pthread_rwlock_unlock(&session->shared->captures);
    MUST(cuGraphInstantiateWithFlags(&runnable, graph, 0));
    MUST(cuGraphLaunch(runnable, stream));
    verify_in(session->totals[APART], stream);
    MUST(cuGraphExecDestroy(runnable));
    MUST(cuGraphDestroy(graph));
}

static void wait_for_everything(struct session *session)
{
    pthread_rwlock_wrlock(&session->shared->captures);
    MUST(cuCtxSynchronize());
    pthread_rwlock_unlock(&session->shared->captures);
    verify_in(session->totals[pick(APART)], session->streams[APART]);
}

static void take_a_step(struct session *session)
{
    static void (*const rarer[])(struct session *) = {
        use_a_temporary, use_a_temporary, rely_on_a_wait, rely_on_a_barrier,
        replace_stream,  poll_a_stream,   replay_a_graph, wait_for_everything};
    if (pick(3))
        write_then_read(session);
    else
        rarer[pick(COUNT(rarer))](session);
}

/* Calls that overlap are seldom rewritten. So one thread has a turn alone, and the rest start again
 * behind its dropped barrier and skipped wait. */
static void take_turns(struct session *session)
{
    int place = pthread_barrier_wait(&gate);
    if (place != 0) {
        mix(session->totals[OWN], session->input, session->streams[OWN]);
        MUST(cuCtxSynchronize());
        mix(session->totals[OWN], session->input, session->streams[OWN]);
        set(session->input, pick(1000));
        upload(session->input, pick(1000), SMALL);
    }
    pthread_barrier_wait(&gate);
}

static void run_session(struct shared_context *shared)
{
    gpu_use(shared->gpu);
    struct session session = {
        .shared = shared,
        .streams = {stream_new(CU_STREAM_DEFAULT), shared->stream, NULL, CU_STREAM_PER_THREAD,
                    stream_new(CU_STREAM_NON_BLOCKING)},
        .input = buffer_new(SMALL),
    };
    for (size_t role = 0; role < ROLE_COUNT; role++)
        session.totals[role] = buffer_ready(SMALL);
    for (int step = 0; step < STEPS; step++) {
        if (step % STEPS_BETWEEN_TURNS == 0)
            take_turns(&session);
        take_a_step(&session);
    }
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        verify(session.totals[role]);
        buffer_free(session.totals[role]);
    }
    MUST(cuStreamDestroy(session.streams[OWN]));
    MUST(cuStreamDestroy(session.streams[APART]));
    buffer_free(session.input);
}

static void open_context(struct shared_context *shared, struct gpu_context gpu)
{
    shared->gpu = gpu;
    shared->stream = stream_new(CU_STREAM_DEFAULT);
    pthread_rwlock_init(&shared->captures, NULL);
}

static void *run_thread(void *argument)
{
    unsigned index = (unsigned)(uintptr_t)argument;
    const char *given = getenv("SIM_SEED");
    seed = index + THREADS * (given ? (unsigned)strtoul(given, NULL, 10) : 0);
    pthread_barrier_wait(&gate);
    for (int session = 0; session < SESSIONS; session++) {
        if (index < sharers) {
            run_session(&common);
            continue;
        }
        struct shared_context own;
        open_context(&own, gpu_create((CUdevice)(index % 2)));
        run_session(&own);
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

static void run_threads(unsigned sharing)
{
    static const struct sim_watcher watcher = {.before = sometimes_yield};
    pthread_t threads[THREADS];
    sim_watch(&watcher);
    sharers = sharing;
    if (sharers)
        open_context(&common, gpu_retain(0)); /* otherwise the threads race to start the library */
    pthread_barrier_init(&gate, NULL, THREADS);
    for (uintptr_t i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, run_thread, (void *)i) != 0)
            fail("cannot start a thread");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

void stress_shared(void)
{
    run_threads(THREADS);
}

void stress_separate(void)
{
    run_threads(0);
}

void stress_mixed(void)
{
    run_threads(THREADS / 2);
}
