#include "system/random/shrink.h"

#include "system/random/generate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

enum {
    ORDERS = 15,
    TIME_LIMIT_S = 20 /* on a GPU, where each try starts CUDA twice */
};

/* If the batch fails in one of so many orders, it is left set to that one and the failure is
 * returned. */
static char *failure_of(struct batch *batch, bool by_codes, unsigned orders)
{
    struct batch plain = *batch;
    plain.mode = RUN_BARE;
    struct batch_result bare = by_codes ? batch_run(&plain, NULL) : (struct batch_result){0};
    char *failure = NULL;
    for (unsigned i = 0; i < (batch->gpu ? 1 : orders) && !failure; i++) {
        struct batch_result outcome = batch_run(batch, by_codes ? &bare : NULL);
        failure = outcome.failure;
        free(outcome.results);
        if (!failure)
            batch->reorder = (batch->reorder + 1) % ORDERS;
    }
    outcome_free(&bare);
    return failure;
}

struct shrinker {
    struct batch batch;
    struct program whole;
    char *failure;
    bool by_codes;
    time_t deadline;
};

static bool try_without(struct shrinker *search, step_set steps, unsigned orders)
{
    if (!(search->batch.steps & steps) || (search->batch.gpu && time(NULL) > search->deadline))
        return false;
    struct program program = search->whole;
    struct batch batch = search->batch;
    batch.steps = program_keep(&program, batch.steps & ~steps);
    char *failure = failure_of(&batch, search->by_codes, orders);
    if (!failure)
        return false;
    free(search->failure);
    search->failure = failure;
    search->batch = batch;
    return true;
}

static bool remove_runs(struct shrinker *search, unsigned length, unsigned orders)
{
    bool removed = false;
    for (unsigned end = STEPS_MAX; end > 0; end -= length)
        removed |= try_without(search, (((step_set)1 << length) - 1) << (end - length), orders);
    return removed;
}

unsigned shrink_and_print(struct batch batch, const struct batch_result *outcome, FILE *file)
{
    fprintf(file, "FAILED program %" PRIu64 " in %s: %s  in its batch: ", outcome->failed_seed,
            run_mode_names[batch.mode], outcome->failure);
    batch_print(&batch, file);

    struct shrinker search = {
        .batch = batch, .by_codes = outcome->by_codes, .deadline = time(NULL) + TIME_LIMIT_S};
    search.batch.first = outcome->failed_seed;
    search.batch.count = 1;
    program_generate(&search.whole, outcome->failed_seed, batch.gpu);
    search.failure = failure_of(&search.batch, search.by_codes, ORDERS);
    if (!search.failure) {
        fputs("It does not fail alone.\n", file);
        program_print(&search.whole, file);
        return STEPS_MAX;
    }
    /* Most steps can go in the order that failed. Only those left are worth the other orders. */
    for (unsigned length = STEPS_MAX / 4; length > 0; length /= 2)
        remove_runs(&search, length, 1);
    while (remove_runs(&search, 1, ORDERS))
        continue;

    program_keep(&search.whole, search.batch.steps);
    program_print(&search.whole, file);
    fprintf(file, "%s  to repeat: ", search.failure);
    batch_print(&search.batch, file);
    free(search.failure);
    return search.whole.step_count;
}
