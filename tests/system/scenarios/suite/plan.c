#include "plan.h"

#include "harness/suite.h"
#include "trial.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    WORKERS = 4,
    TRIALS_MAX = 4096,
    PROCESSES_MAX = 1024,
    PROCESS_TRIALS_MAX = LAUNCH_ARGUMENTS_MAX - 1
};

struct trial_group {
    struct trial *trials[PROCESS_TRIALS_MAX];
    size_t count;
    bool shared;
};

static struct trial trials[TRIALS_MAX];
static struct trial_group processes[PROCESSES_MAX];
static size_t trial_count, process_count;
static pthread_rwlock_t device = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static struct {
    pthread_mutex_t lock;
    bool verbose;
    double start, seconds;
    size_t next_process, unfinished_processes, judged, skipped, failures;
    enum {
        WAITING,
        JUDGED,
        REPORTED
    } states[TRIALS_MAX];
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool same_env(const char *const *a, const char *const *b)
{
    for (size_t i = 0; i < ROW_ENV_MAX; i++)
        if (strcmp(a && a[i] ? a[i] : "", b && b[i] ? b[i] : "") != 0)
            return false;
    return true;
}

static bool has_room_for(const struct trial_group *process, const struct setting *setting)
{
    const struct setting *own = &process->trials[0]->setting;
    return process->shared && process->count < PROCESS_TRIALS_MAX && own->build == setting->build &&
           own->mode == setting->mode && same_env(own->env, setting->env);
}

static void add(const struct scenario *row, struct setting setting, bool shared)
{
    size_t index = shared ? 0 : process_count;
    while (index < process_count && !has_room_for(&processes[index], &setting))
        index++;
    if (index == PROCESSES_MAX || trial_count == TRIALS_MAX) {
        fputs("the scenario table has outgrown the limits in plan.c\n", stderr);
        abort();
    }
    if (index == process_count)
        processes[process_count++].shared = shared;
    trials[trial_count] = (struct trial){.row = row, .setting = setting};
    processes[index].trials[processes[index].count++] = &trials[trial_count++];
}

static void add_row(const struct scenario *row, enum build build, bool gpu)
{
    unsigned modes = row->modes & (row->again ? PRELOADED : EVERY_MODE);
    unsigned telling = modes & REWRITING ? modes & REWRITING : modes & OBSERVE;
    for (unsigned mode = BARE; mode <= FORCE; mode <<= 1) {
        bool reads_stderr = row_reads_stderr(row) && mode == (telling & -telling);
        struct setting setting = {gpu, build, mode, .env = gpu && mode == BARE ? NULL : row->env};
        if (modes & mode)
            add(row, setting, !(row->traits & OWN_PROCESS) && !reads_stderr);
    }
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool has_time(void)
{
    return now() - progress.start < progress.seconds;
}

static void compare_with_bare(struct trial *trial)
{
    for (const struct trial *bare = trials; bare < trial; bare++)
        if (progress.states[bare - trials] != WAITING && bare->setting.mode == BARE &&
            bare->setting.build == trial->setting.build &&
            strcmp(bare->row->name, trial->row->name) == 0)
            trial_compare(trial, bare);
}

static void report_failures(bool compare)
{
    for (size_t i = 0; i < trial_count; i++) {
        if (progress.states[i] != JUDGED)
            continue;
        if (compare)
            compare_with_bare(&trials[i]);
        if (!trials[i].failure)
            continue;
        trial_print(&trials[i]);
        progress.states[i] = REPORTED;
        progress.failures++;
    }
}

static void count_verdict(struct trial *trial)
{
    progress.states[trial - trials] = JUDGED;
    if (!trial_was_skipped(trial) || trial->failure) {
        progress.judged++;
    } else if (trial->row->traits & OPTIONAL) {
        fprintf(stderr, "%s in %s: %s", trial->row->name, mode_name(trial->setting.mode),
                trial->output);
        progress.skipped++;
    } else {
        trial->failure = format("it was %s", trial->output);
        progress.judged++;
    }
}

static void report(const struct trial_group *process, size_t first, size_t count, double start)
{
    pthread_mutex_lock(&progress.lock);
    for (size_t i = first; i < first + count; i++)
        count_verdict(process->trials[i]);
    const struct trial *trial = process->trials[first];
    if (progress.verbose)
        fprintf(stderr, "%5.1f s: process %td of %zu took %.1f s in %s: %s and %zu more\n",
                now() - progress.start, process - processes + 1, process_count, now() - start,
                mode_name(trial->setting.mode), trial->row->name, count - 1);
    report_failures(process->shared);
    pthread_mutex_unlock(&progress.lock);
}

/* After a failure, the scenarios that are left get a new process. */
static void run_process(const struct trial_group *process)
{
    size_t done = 0;
    do {
        double start = now();
        size_t count = trials_run(process->trials + done, process->count - done, !process->shared);
        report(process, done, count, start);
        done += count;
    } while (done < process->count && has_time());
    pthread_mutex_lock(&progress.lock);
    progress.unfinished_processes -= done == process->count;
    pthread_mutex_unlock(&progress.lock);
}

static void *work(void *unused)
{
    (void)unused;
    for (;;) {
        pthread_mutex_lock(&progress.lock);
        bool more = progress.next_process < process_count && has_time();
        size_t index = more ? progress.next_process++ : 0;
        pthread_mutex_unlock(&progress.lock);
        if (!more)
            return NULL;
        bool alone = processes[index].trials[0]->row->traits & ALONE;
        (alone ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&device);
        run_process(&processes[index]);
        pthread_rwlock_unlock(&device);
    }
}

static int longest_first(const void *first, const void *second)
{
    const struct trial_group *a = first;
    const struct trial_group *b = second;
    return a->count != b->count ? (int)b->count - (int)a->count
                                : (int)(a->trials[0] - b->trials[0]);
}

size_t plan_run(bool gpu)
{
    const char *wanted = getenv("SCENARIOS");
    for (const struct scenario *row = rows; row < rows + row_count; row++)
        for (enum build build = 0; build < BUILD_COUNT; build++)
            if (!(row->traits & SIM_ONLY) && row_runs_in(row, build, gpu) &&
                (!wanted || strstr(row->name, wanted)))
                add_row(row, build, gpu);
    qsort(processes, process_count, sizeof *processes, longest_first);

    progress.verbose = gpu;
    progress.seconds = (double)count_from("SCENARIO_SECONDS", INT_MAX);
    progress.next_process = count_from("SCENARIO_SKIP", 0);
    ck_assert_msg(progress.next_process < process_count, "no scenario is left to run");
    progress.unfinished_processes = process_count - progress.next_process;
    progress.start = now();
    in_parallel(WORKERS, work, NULL);
    report_failures(true);

    fprintf(stderr,
            "%zu of %zu scenario runs failed, and %zu more were skipped; %zu processes, %.0f s\n",
            progress.failures, progress.judged, progress.skipped, process_count,
            now() - progress.start);
    if (progress.unfinished_processes)
        fprintf(stderr, "out of time with %zu processes unfinished; SCENARIO_SKIP=%zu goes on\n",
                progress.unfinished_processes, progress.next_process);
    return progress.failures + progress.unfinished_processes;
}
