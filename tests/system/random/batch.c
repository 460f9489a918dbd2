#include "system/random/batch.h"

#include "harness/launch.h"
#include "system/random/generate.h"
#include "system/random/worker.h"

#include <stdlib.h>
#include <string.h>

enum {
    TIME_LIMIT_S = 90
};

const char *const run_mode_names[RUN_MODES] = {"bare", "off",     "observe",
                                               "safe", "overlap", "force"};

static enum contract contract_of(enum run_mode mode)
{
    return mode == RUN_FORCE     ? CONTRACT_FORCE
           : mode == RUN_OVERLAP ? CONTRACT_OVERLAP
                                 : CONTRACT_SAFE;
}

static void add_holding(struct launch_spec *launch, struct holding holding)
{
    if (!holding.delay_us)
        return;
    launch_set(launch, "ASYNCFILL_BATCHING=1");
    launch_set(launch, "ASYNCFILL_BATCH_DELAY=%u", holding.delay_us);
    launch_set(launch, "ASYNCFILL_BATCH_AFTER=%u", holding.after);
    if (holding.failing_update)
        launch_set(launch, "SIM_FAIL=cuGraphExecKernelNodeSetParams_v2:%u:1",
                   holding.failing_update);
}

/* Settings vary from batch to batch. The lengths of the cycles share no factor. */
static void add_settings(struct launch_spec *launch, const struct batch *batch)
{
    static const char *const settings[] = {"ENGINE=auto",   "ENGINE=kernel", "SKIP_SYNCS=1",
                                           "ENGINE=auto",   "ENGINE=driver", "COPY_MAX=16",
                                           "SKIP_SYNCS=1",  "ENGINE=auto",   "MAX_SKIPS=3",
                                           "ENGINE=kernel", "CACHE_MAX=4K"};
    static const char *const staging[] = {STAGING_SETTINGS};
    static const char *const policies[] = {"lazy", "newest", "seeded", "lazy", "seeded"};
    uint64_t index = batch->first / batch_size(batch->gpu);
    if (batch->mode != RUN_BARE) {
        launch_preload(launch, run_mode_names[batch->mode], batch->dropped_rule);
        launch_set(launch, "ASYNCFILL_%s", settings[index % 11]);
        for (size_t i = 0; i < sizeof staging / sizeof *staging; i++)
            launch_set(launch, "ASYNCFILL_%s", staging[i]);
        launch_set(launch, "ASYNCFILL_BOUNCE_MAX=%s", index % 17 % 2 ? "0" : "4K");
        if (index % 4 == 3)
            launch_set(launch, "ASYNCFILL_PINNED_MAX=8K");
        add_holding(launch, batch_holding(batch->first, batch->gpu));
        launch_set(launch, "ASYNCFILL_LOG=%s",
                   batch->mode >= RUN_SAFE && !batch->unlogged ? "calls" : "quiet");
    }
    if (batch->gpu)
        return;
    launch_simulate(launch, policies[(index + batch->reorder) % 5], index + batch->reorder);
    launch_set(launch, "SIM_HMM=%d", batch_has_hmm(batch->first));
    launch_set(launch, "SIM_DEVICES=%d", batch_devices(batch->first));
    launch_set(launch, "SIM_POOLS=%d", batch_has_pools(batch->first));
    launch_set(launch, "SIM_LATE_SOURCE=%d", index % 3 == 2);
}

static void describe(struct launch_spec *launch, const struct batch *batch)
{
    const char *driver = batch->gpu ? "gpu" : "sim";
    add_settings(launch, batch);
    launch_add(launch, "%s/tests/programs/bin/random_%s", build_root(), driver);
    launch_add(launch, "%s", driver);
    launch_add(launch, "%" PRIu64, batch->first);
    launch_add(launch, "%u", batch->count);
    launch_add(launch, "%d", contract_of(batch->mode));
    if (~batch->steps)
        launch_add(launch, "%#" PRIx64, batch->steps);
}

void batch_print(const struct batch *batch, FILE *file)
{
    struct launch_spec launch = {0};
    describe(&launch, batch);
    launch_print(&launch, file);
}

static bool holds(const char *start, const char *end, const char *text)
{
    return memmem(start, (size_t)(end - start), text, strlen(text));
}

/* The lines that are neither markers nor the library's log of calls. */
static char *complaints(const struct child *child)
{
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        abort();
    fprintf(file, "%s %d\n", child->timed_out ? "timed out; status" : "status", child->status);
    for (const char *line = child->err, *end; (end = strchr(line, '\n')); line = end + 1)
        if (*line != '[' && !holds(line, end, "asyncfill: batch: ") &&
            !(holds(line, end, "asyncfill: cu") && holds(line, end, " bytes")))
            fprintf(file, "%.*s\n", (int)(end - line), line);
    fclose(file);
    return text;
}

static const char *result_of(const char *results, uint64_t seed)
{
    for (const char *end; (end = strchr(results, '\n')); results = end + 1)
        if (strtoull(results, NULL, 10) == seed)
            return results;
    return NULL;
}

/* The first program that should have run and did not get to its end. */
static uint64_t first_unfinished(const struct batch *batch, const char *results)
{
    uint64_t seed = batch->first;
    for (; seed + 1 < batch->first + batch->count; seed++) {
        struct program program;
        program_generate(&program, seed, batch->gpu);
        if (program.contract >= contract_of(batch->mode) && !result_of(results, seed))
            break;
    }
    return seed;
}

static void compare(struct batch_result *outcome, const struct batch_result *bare)
{
    for (const char *line = outcome->results, *end; (end = strchr(line, '\n')); line = end + 1) {
        uint64_t seed = strtoull(line, NULL, 10);
        const char *expected = result_of(bare->results, seed);
        if (expected && strncmp(line, expected, (size_t)(end + 1 - line)) != 0) {
            outcome->failure = format("the return codes differ from a bare run's\n");
            outcome->failed_seed = seed;
            outcome->by_codes = true;
            return;
        }
    }
}

struct batch_result batch_run(const struct batch *batch, const struct batch_result *bare)
{
    struct launch_spec launch = {.seconds = TIME_LIMIT_S};
    describe(&launch, batch);
    struct child child = launch_run(&launch);
    struct batch_result outcome = {.tally = tally_log(child.err),
                                   .results = format("%s", child.out)};
    if (child.status != 0) {
        outcome.failure = complaints(&child);
        outcome.failed_seed = first_unfinished(batch, child.out);
    } else if (bare) {
        compare(&outcome, bare);
    }
    child_free(&child);
    return outcome;
}

void outcome_free(struct batch_result *outcome)
{
    free(outcome->results);
    free(outcome->failure);
}
