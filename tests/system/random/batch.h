/* Runs consecutive programs in one worker process. */
#ifndef TESTS_RANDOM_BATCH_H
#define TESTS_RANDOM_BATCH_H

#include "system/random/program.h"
#include "system/random/tally.h"

enum run_mode {
    RUN_BARE,
    RUN_OFF,
    RUN_OBSERVE,
    RUN_SAFE,
    RUN_OVERLAP,
    RUN_FORCE,
    RUN_MODES
};

extern const char *const run_mode_names[RUN_MODES];

struct batch {
    bool gpu;
    const char *dropped_rule; /* or NULL */
    enum run_mode mode;
    bool unlogged; /* so it has no tally */
    uint64_t first;
    unsigned count;
    step_set steps;   /* those kept of each program */
    unsigned reorder; /* if not 0, the simulated driver takes another order than the batch's own */
};

struct batch_result {
    struct batch_counts tally;
    char *results; /* the worker's stdout */
    char *failure; /* NULL if all is well */
    uint64_t failed_seed;
    bool by_codes; /* it fails only beside a bare run */
};

/* With the outcome of a bare run of the same programs, results that differ are a failure too. */
struct batch_result batch_run(const struct batch *batch, const struct batch_result *bare);
void outcome_free(struct batch_result *outcome);

/* The shell command that does the same. */
void batch_print(const struct batch *batch, FILE *file);

#endif
