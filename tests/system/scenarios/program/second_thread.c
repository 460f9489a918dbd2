#include "second_thread.h"

#include "sim/sim.h"

#include <pthread.h>
#include <semaphore.h>
#include <string.h>

struct fixture fixture;
volatile word *gate;
const volatile word *done;

/* Looked up once, since the look-up's dlopen would make the dropped barriers good. */
static __typeof__(&sim_watch) watch;

/* The other thread lasts, since it has a default stream and repeats of its own. */
static struct {
    pthread_t thread;
    sem_t asked, answered;
    void (*task)(void);
    bool owes_answer;
} other;

void answer(void)
{
    if (other.owes_answer)
        MUST(sem_post(&other.answered));
    other.owes_answer = false;
}

static void *serve(void *unused)
{
    while (sem_wait(&other.asked) == 0 && other.task) {
        other.owes_answer = true;
        other.task();
        answer();
    }
    return unused;
}

void on_other(void (*task)(void))
{
    other.task = task;
    MUST(sem_post(&other.asked));
    MUST(task ? sem_wait(&other.answered) : pthread_join(other.thread, NULL));
}

void begin(void)
{
    fixture = make_fixture();
    watch = UNHOOKED(sim_watch);
    MUST(sem_init(&other.asked, 0, 0));
    MUST(sem_init(&other.answered, 0, 0));
    MUST(pthread_create(&other.thread, NULL, serve, NULL));
}

void end(void)
{
    on_other(NULL);
}

static struct {
    enum moment moment;
    const char *symbol;
    void (*task)(void);
} window;

static void use_window(enum moment moment, const char *symbol)
{
    if (moment != window.moment || !strstr(symbol, window.symbol))
        return;
    watch(NULL);
    on_other(window.task);
}

static int entering(const char *symbol, const void *caller)
{
    (void)caller;
    use_window(ENTERING, symbol);
    return 0;
}

static void leaving(const char *symbol, const void *caller, int result)
{
    (void)caller, (void)result;
    use_window(LEAVING, symbol);
}

void interrupt(enum moment moment, const char *symbol, void (*task)(void))
{
    static const struct sim_watcher watcher = {.before = entering, .after = leaving};
    window.moment = moment;
    window.symbol = symbol;
    window.task = task;
    watch(&watcher);
}

static int allow(const char *symbol, const void *caller)
{
    (void)symbol, (void)caller;
    return 0;
}

void watch_returns(void (*after)(const char *symbol, const void *caller, int result))
{
    static struct sim_watcher watcher = {.before = allow};
    watcher.after = after;
    watch(after ? &watcher : NULL);
}

void expect_done_after(cudaStream_t stream)
{
    MUST(cudaStreamSynchronize(stream));
    EXPECT(*done);
}

void launch_in_legacy(void)
{
    LAUNCH(store, NULL, .dst = fixture.table);
}

void make_a_barrier(void)
{
    gate = gate_close(fixture.second);
    LAUNCH(store, fixture.second, .dst = fixture.x + 1);
    clear(fixture.other);
}

void launch_in_second(void)
{
    LAUNCH(store, fixture.second, .dst = fixture.other);
}

void repeat_in_first(void)
{
    enum {
        UNREAD_LAUNCHES = 1100
    };
    for (int i = 0; i < UNREAD_LAUNCHES; i++)
        LAUNCH(nothing, fixture.first, .value = 0);
}

void set_in_second(void)
{
    MUST(cudaMemsetAsync(fixture.seen, 0, sizeof(word), fixture.second));
}

void work_per_thread(void)
{
    done = slow_work(cudaStreamPerThread);
}
