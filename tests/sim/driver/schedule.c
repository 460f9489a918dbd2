/* Decides what runs, and when.
 *
 * A pass walks depth first from one piece of work through what it needs. That runs one stream as
 * far ahead of the others as the rules allow, which is the order most likely to expose a race. */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAP_US = 200,
    NAPS_WHEN_ALONE = 50,
    SEEDED_ODDS = 3,
    SEEDED_REACH = 16
};

struct pass {
    uint64_t visit;
    bool markers_only;
    bool advanced;    /* something ran or moved on */
    bool met_work;    /* there was more than markers */
    bool interrupted; /* the lock was let go, so the walk may be stale */
};

struct walk_frame {
    struct sim_work *work;
    size_t next_need;
};

static uint64_t visits, finished;

/* Shared by all threads, since no walk goes on once the lock has been let go. */
static struct walk_frame *path;
static size_t path_capacity;

static struct pass pass_begin(void)
{
    return (struct pass){.visit = ++visits};
}

static int newest_first(const void *left, const void *right)
{
    uint64_t a = (*(struct sim_work *const *)left)->id;
    uint64_t b = (*(struct sim_work *const *)right)->id;
    return (a < b) - (a > b);
}

static void order_needs(struct sim_work *work)
{
    if (work->need_count < 2)
        return;
    if (model.policy == SIM_NEWEST) {
        qsort(work->needs, work->need_count, sizeof(struct sim_work *), newest_first);
        return;
    }
    for (size_t i = work->need_count - 1; i > 0; i--) {
        size_t other = random_below(i + 1);
        struct sim_work *need = work->needs[i];
        work->needs[i] = work->needs[other];
        work->needs[other] = need;
    }
}

static void try_to_run(struct sim_work *work, struct pass *pass)
{
    pass->met_work |= work->action.kind != MARKER;
    if (pass->markers_only && work->action.kind != MARKER)
        return;
    for (size_t i = 0; i < work->need_count; i++)
        if (!work->needs[i]->done)
            return;
    uint64_t unlocks = model.unlocks;
    work_hold(work);
    enum advance outcome = perform(work);
    if (outcome == FINISHED && !work->done) {
        if (model.trace && work->action.kind != MARKER)
            fprintf(stderr, "sim:   ran %s, stream %llu\n", work_name(work),
                    (unsigned long long)work->stream_id);
        finished += work->action.kind != MARKER;
        work_finish(work);
    }
    work_release(work);
    pass->advanced |= outcome != STUCK;
    pass->interrupted |= model.unlocks != unlocks;
}

/* Returns the new depth. */
static size_t descend(struct sim_work *work, const struct pass *pass, size_t depth)
{
    if (work->done || work->visit == pass->visit)
        return depth;
    work->visit = pass->visit;
    order_needs(work);
    if (depth == path_capacity)
        path = must_grow(path, path_capacity++, sizeof *path);
    path[depth] = (struct walk_frame){work, 0};
    return depth + 1;
}

static void walk(struct sim_work *root, struct pass *pass)
{
    for (size_t depth = descend(root, pass, 0); depth && !pass->interrupted;) {
        struct walk_frame *top = &path[depth - 1];
        if (top->next_need < top->work->need_count)
            depth = descend(top->work->needs[top->next_need++], pass, depth);
        else
            try_to_run(path[--depth].work, pass);
    }
}

/* Walks from every piece that this pass has not seen, until one advances. */
static void walk_the_rest(struct pass *pass)
{
    for (struct sim_work *work = newest_work; work; work = work->older) {
        walk(work, pass);
        if (pass->advanced || pass->interrupted)
            return;
    }
}

/* Runs what `work` needs and, only while that is stuck, anything else. */
static bool pursue(struct sim_work *work)
{
    bool met_work = false;
    while (!work->done) {
        struct pass pass = pass_begin();
        walk(work, &pass);
        met_work |= pass.met_work;
        if (!pass.advanced && !pass.interrupted)
            walk_the_rest(&pass);
        if (!pass.advanced && !pass.interrupted)
            break;
    }
    return met_work;
}

void schedule_everything(void)
{
    for (bool again = true; again;) {
        struct pass pass = pass_begin();
        walk_the_rest(&pass);
        again = pass.advanced || pass.interrupted;
    }
}

void schedule_after_call(void)
{
    if (model.policy == SIM_EAGER)
        schedule_everything();
    if (model.policy != SIM_SEEDED || !newest_work || random_below(SEEDED_ODDS))
        return;
    struct sim_work *work = newest_work;
    for (uint64_t back = random_below(SEEDED_REACH); back && work->older; back--)
        work = work->older;
    struct pass pass = pass_begin();
    walk(work, &pass);
}

/* The task folder has two links of its own and one for each thread. */
static bool thread_is_alone(void)
{
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 3;
}

static _Noreturn void report_deadlock(const struct sim_work *culprit)
{
    for (const struct sim_work *work = newest_work; work; work = work->older)
        if (work->started)
            culprit = work;
    fatal(SIM_EXIT_DEADLOCK, "deadlock: %s can never return; %s in stream %llu is still waiting",
          this_thread()->last_call, work_name(culprit), (unsigned long long)culprit->stream_id);
}

static CUresult conclude(struct sim_work *work)
{
    CUresult result = work->context->fault;
    if (!result && !work->done)
        result = CUDA_ERROR_NOT_READY;
    if (!work->done && !work->stream_id && work->references == 2)
        work_finish(work); /* a marker made for this query alone */
    work_release(work);
    return result;
}

CUresult schedule_wait(struct sim_work *work)
{
    /* Naps are counted instead of time, so that a busy machine is not taken for a deadlock. */
    uint64_t naps = 0;
    for (uint64_t seen = finished;; naps++) {
        if (pursue(work) && !this_thread()->waited) {
            this_thread()->waited = true;
            model.counters[SIM_HOST_WAITS]++;
        }
        if (work->done)
            return conclude(work);
        if (seen != finished)
            naps = 0;
        seen = finished;
        if (naps * NAP_US > model.settings[SIM_DEADLOCK_MS] * 1000 ||
            (naps == NAPS_WHEN_ALONE && thread_is_alone()))
            report_deadlock(work);
        model_unlock();
        usleep(NAP_US);
        model_lock();
    }
}

CUresult schedule_query(struct sim_work *work)
{
    struct pass pass = pass_begin();
    pass.markers_only = true;
    walk(work, &pass);
    if (!work->done && work->queries++ >= model.settings[SIM_QUERY_PATIENCE])
        pursue(work);
    return conclude(work);
}

CUresult schedule_wait_context(struct sim_context *context)
{
    return schedule_wait(work_behind_context(context));
}
