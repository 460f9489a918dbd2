/* One timed run of the program being tuned, checked against its bare runs. */
#ifndef ASYNCFILL_CLI_TRIAL_H
#define ASYNCFILL_CLI_TRIAL_H

#include "tune/compare.h"

enum {
    FILES_MAX = 64,
    STANDARD_OUTPUTS = 2,
    VARIABLES_MAX = 4
};

struct workload {
    char **argv;
    const char *input;
    const regex_t *ignore;
    unsigned timeout; /* seconds; 0 for a limit derived from the bare runs */
    size_t file_count;
    const char *files[FILES_MAX];

    /* Learnt from the bare runs. */
    int status;
    double slowest;
    const char *references[STANDARD_OUTPUTS + FILES_MAX][REFERENCES];
    bool varies[STANDARD_OUTPUTS + FILES_MAX];
};

struct trial_result {
    double seconds;
    const char *difference; /* NULL if the results are the same */
};

/* Keeps a copy of the input, so that every run can read it. */
void trial_keep_input(struct workload *workload, const char *path);

/* Makes bare run number `index` of REFERENCES. Exits if it is of no use as a reference. */
void trial_reference(struct workload *workload, int index);

/* `variables` are NAME=value strings ending with NULL; without them the run is bare. */
struct trial_result trial_run(struct workload *workload, const char *const *variables);

/* "stdout", "stderr", then the files. */
const char *trial_output_name(const struct workload *workload, size_t index);

#endif
