/* Runs many random programs, each bare and in every mode whose contract it meets. */
#ifndef TESTS_RANDOM_CAMPAIGN_H
#define TESTS_RANDOM_CAMPAIGN_H

#include "system/random/batch.h"

struct campaign {
    bool gpu;
    uint64_t first, count;
    unsigned jobs;            /* processes at once; 0 chooses */
    const char *dropped_rule; /* or NULL */
    unsigned failures_max;    /* it stops after so many, each shrunk and printed */
    FILE *report;

    struct batch_counts tallies[RUN_MODES];
    uint64_t unlogged; /* programs that were run once more, and are in no tally */
    unsigned failures;
    unsigned shortest_failure; /* in steps */
};

void campaign_run(struct campaign *campaign);

#endif
