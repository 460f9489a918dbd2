/* Runs scenarios in a child process and judges what comes back. */
#ifndef TESTS_SCENARIOS_TRIAL_H
#define TESTS_SCENARIOS_TRIAL_H

#include "system/scenarios/table.h"

enum build {
    BUILD_DEFAULT,
    BUILD_PER_THREAD,
    BUILD_SHARED_RUNTIME,
    BUILD_MANAGED_VARIABLE,
    BUILD_COUNT
};

/* What is the same for all scenarios in a process. */
struct setting {
    bool gpu;
    enum build build;
    enum scenario_mode mode;
    const char *const *env; /* a row's, or NULL */
    const char *policy;     /* the simulated driver's, or NULL for its default */
    unsigned seed;
    const char *dropped_rule; /* or NULL */
    bool holds;               /* every run is batched, unless `env` says otherwise */
};

struct trial {
    const struct scenario *row;
    struct setting setting;
    char *output;  /* the scenario's own part of stdout */
    char *failure; /* NULL if it passed */
    bool caught; /* the failure is a wrong value or a proven deadlock, not a crash or a time-out */
};

const char *mode_name(enum scenario_mode mode);
bool row_runs_in(const struct scenario *row, enum build build, bool gpu);
bool row_reads_stderr(const struct scenario *row);

/* Runs trials, which have one setting, in one process, up to the first failure. Returns how many
 * got a verdict. With `read_stderr`, what the first row asks of stderr is checked too. */
size_t trials_run(struct trial *const trials[], size_t count, bool read_stderr);

/* Fails a trial whose output differs from that of a bare one. */
void trial_compare(struct trial *trial, const struct trial *bare);

bool trial_was_skipped(const struct trial *trial);

/* Writes a failure to stderr, with the command that repeats it. */
void trial_print(const struct trial *trial);
void trial_free(struct trial *trial);

#endif
