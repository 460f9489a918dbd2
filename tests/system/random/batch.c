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

/* Settings vary from batch to batch. The lengths of the cycles share no factor. */
static void add_settings(struct command *command, const struct batch *batch)
{
    static const char *const settings[] = {"ENGINE=auto",   "ENGINE=kernel", "SKIP_SYNCS=1",
                                           "ENGINE=auto",   "ENGINE=driver", "COPY_MAX=16",
                                           "SKIP_SYNCS=1",  "ENGINE=auto",   "MAX_SKIPS=3",
                                           "ENGINE=kernel", "CACHE_MAX=4K"};
    static const char *const policies[] = {"lazy", "newest", "seeded", "lazy", "seeded"};
    uint64_t index = batch->first / batch_size(batch->gpu);
    if (batch->mode != RUN_BARE) {
        command_preload(command, run_mode_names[batch->mode], batch->dropped_rule);
        command_set(command, "ASYNCFILL_%s", settings[index % 11]);
        command_set(command, "ASYNCFILL_LOG=%s", batch->mode >= RUN_SAFE ? "calls" : "quiet");
    }
    if (batch->gpu)
        return;
    command_simulate(command, policies[(index + batch->reorder) % 5], index + batch->reorder);
    command_set(command, "SIM_HMM=%d", batch_has_hmm(batch->first));
    command_set(command, "SIM_POOLS=%d", batch_has_pools(batch->first));
    command_set(command, "SIM_LATE_SOURCE=%d", index % 3 == 2);
}

static struct command command_for(const struct batch *batch)
{
    const char *driver = batch->gpu ? "gpu" : "sim";
    struct command command = command_start("random_%s", driver);
    add_settings(&command, batch);
    command_add(&command, "%s", driver);
    command_add(&command, "%" PRIu64, batch->first);
    command_add(&command, "%u", batch->count);
    command_add(&command, "%d", contract_of(batch->mode));
    if (~batch->steps)
        command_add(&command, "%#" PRIx64, batch->steps);
    return command;
}

void batch_print(const struct batch *batch, FILE *file)
{
    struct command command = command_for(batch);
    command_print(&command, file);
    command_free(&command);
}

static bool holds(const char *start, const char *end, const char *text)
{
    return memmem(start, (size_t)(end - start), text, strlen(text));
}

static struct tally count_rewrites(const char *log)
{
    struct tally tally = {0};
    for (const char *end; (log = strstr(log, STEPS_BEGIN)) && (end = strstr(log, STEPS_END));
         log = end) {
        bool routed = holds(log, end, "barrier dropped");
        tally.programs++;
        tally.rewritten += routed || holds(log, end, ": rewritten");
        tally.routed += routed;
    }
    return tally;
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
        if (*line != '[' && !(holds(line, end, "asyncfill: cu") && holds(line, end, " bytes")))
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

static void compare(struct outcome *outcome, const struct outcome *bare)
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

struct outcome batch_run(const struct batch *batch, const struct outcome *bare)
{
    struct command command = command_for(batch);
    struct child child = command_run(&command, TIME_LIMIT_S);
    struct outcome outcome = {.tally = count_rewrites(child.err),
                              .results = format("%s", child.out)};
    if (child.status != 0) {
        outcome.failure = complaints(&child);
        outcome.failed_seed = first_unfinished(batch, child.out);
    } else if (bare) {
        compare(&outcome, bare);
    }
    child_free(&child);
    command_free(&command);
    return outcome;
}

void outcome_free(struct outcome *outcome)
{
    free(outcome->results);
    free(outcome->failure);
}
