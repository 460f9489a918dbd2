#include "trial.h"

#include "harness/launch.h"
#include "harness/output.h"
#include "harness/suite.h"
#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>

/* Part of what expect_failed prints. */
#define EXPECT_FAILURE "), not "

enum {
    TIME_LIMIT_S = 40
};

const char *mode_name(enum scenario_mode mode)
{
    static const char *const names[] = {"bare", "off", "observe", "safe", "overlap", "force"};
    return names[__builtin_ctz(mode)];
}

bool row_runs_in(const struct scenario *row, enum build build, bool gpu)
{
    if ((row->traits & CORES) && !have_two_cores())
        return false;
    if (row->traits & MANAGED_VARIABLE)
        return build == BUILD_MANAGED_VARIABLE;
    if (build == BUILD_PER_THREAD || (build == BUILD_SHARED_RUNTIME && gpu))
        return row->traits & CORE;
    return build == BUILD_DEFAULT;
}

bool row_reads_stderr(const struct scenario *row)
{
    return row->rewrites || row->keeps || row->says || row->omits;
}

static void describe(struct launch_spec *launch, const struct setting *setting)
{
    static const char *const suffixes[] = {"", "_per_thread", "_shared", "_managed"};
    launch_add(launch, "%s/tests/programs/bin/scenarios_%s%s", build_root(),
               setting->gpu ? "gpu" : "sim", suffixes[setting->build]);
    if (setting->mode != BARE)
        launch_preload(launch, mode_name(setting->mode), setting->dropped_rule);
    if (!setting->gpu)
        launch_simulate(launch, setting->policy ? setting->policy : "lazy", setting->seed);
    if (setting->holds) {
        launch_set(launch, "ASYNCFILL_BATCHING=1");
        launch_set(launch, "ASYNCFILL_BATCH_AFTER=0");
    }
    for (size_t i = 0; setting->env && i < ROW_ENV_MAX && setting->env[i]; i++)
        launch_set(launch, "%s", setting->env[i]);
}

/* What lies between a scenario's two lines, or NULL if it did not get to the second. */
static char *output_of(const struct scenario *row, const char *out)
{
    char *begin = format(BEGIN_LINE, row->name);
    char *passed = format(PASSED_LINE, row->name);
    const char *start = strstr(out, begin);
    const char *end = start ? strstr(start, passed) : NULL;
    char *output = NULL;
    if (end) {
        start += strlen(begin);
        output = format("%.*s", (int)(end - start), start);
    }
    free(begin);
    free(passed);
    return output;
}

static char *judge_stderr(const struct scenario *row, enum scenario_mode mode, const char *err)
{
    if (row->omits && (!strstr(err, "asyncfill: mode") || strstr(err, row->omits)))
        return format("no summary without \"%s\" was printed\n%s", row->omits, err);
    if (row->rewrites && mode != OBSERVE && summary_rewritten(err, row->rewrites) <= 0)
        return format("no %s were rewritten\n%s", row->rewrites, err);
    if (row->keeps && summary_rewritten(err, row->keeps) > 0)
        return format("some %s were rewritten\n%s", row->keeps, err);
    const char *said = row->says ? strstr(err, row->says) : NULL;
    if (row->says && (!said || strstr(said + 1, row->says)))
        return format("\"%s\" was not said once\n%s", row->says, err);
    return NULL;
}

/* Returns how many trials now have a verdict. */
static size_t judge(struct trial *const trials[], size_t count, const struct child *child)
{
    size_t last = 0;
    while ((trials[last]->output = output_of(trials[last]->row, child->out)) && last + 1 < count)
        last++;
    trials[last]->caught = !child->timed_out &&
                           (child->status == SIM_EXIT_DEADLOCK ||
                            (child->status == EXIT_FAILURE && strstr(child->err, EXPECT_FAILURE)));
    if (child->status != 0 || !trials[last]->output)
        trials[last]->failure = format("%s %d, after %zu other scenarios in the process\n%s",
                                       child->timed_out ? "timed out; status" : "status",
                                       child->status, last, child->err);
    return last + 1;
}

size_t trials_run(struct trial *const trials[], size_t count, bool read_stderr)
{
    struct trial *first = trials[0];
    struct launch_spec launch = {.seconds = TIME_LIMIT_S};
    describe(&launch, &first->setting);
    for (size_t i = 0; i < count; i++)
        launch_add(&launch, "%s", trials[i]->row->name);
    /* Among many streams, two may share a hardware queue and stick at each other's gates. More
     * queues make a context slower to create. */
    if (first->setting.gpu && count > 1)
        launch_set(&launch, "CUDA_DEVICE_MAX_CONNECTIONS=32");
    struct child child = launch_run(&launch);
    size_t judged = judge(trials, count, &child);
    if (read_stderr && !first->failure && (first->setting.mode & (OBSERVE | REWRITING)))
        first->failure = judge_stderr(first->row, first->setting.mode, child.err);
    child_free(&child);
    return judged;
}

void trial_compare(struct trial *trial, const struct trial *bare)
{
    if (trial->failure || !bare->output || strcmp(trial->output, bare->output) == 0)
        return;
    trial->failure =
        format("it printed\n%sand a bare run printed\n%s", trial->output, bare->output);
    trial->caught = true;
}

bool trial_was_skipped(const struct trial *trial)
{
    return trial->output && strstr(trial->output, SKIPPED_LINE);
}

void trial_print(const struct trial *trial)
{
    struct launch_spec launch = {0};
    describe(&launch, &trial->setting);
    launch_add(&launch, "%s", trial->row->name);
    fprintf(stderr, "FAILED %s in %s: %s  to repeat: ", trial->row->name,
            mode_name(trial->setting.mode), trial->failure);
    launch_print(&launch, stderr);
}

void trial_free(struct trial *trial)
{
    free(trial->output);
    free(trial->failure);
}
