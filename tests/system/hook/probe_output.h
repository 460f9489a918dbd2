/* Running the probe, with and without the library, and judging what it printed. */
#ifndef TESTS_HOOK_PROBE_OUTPUT_H
#define TESTS_HOOK_PROBE_OUTPUT_H

#include "harness/output.h"
#include "harness/suite.h"
#include "probe/expected.h"

enum {
    RUN_SECONDS = 30
};

/* Paths are under the build tree. */
struct probe_run {
    const char *program;     /* in tests/hook; probe_dlsym if NULL */
    const char *name;        /* of the case */
    const char *driver;      /* a folder; tests/sim if NULL */
    const char *preloads[2]; /* the library alone if the first is NULL */
    const char *variables[2];
    const char *says; /* what its standard error must hold */
    bool bare;
};

/* The output of a run, which must have succeeded. */
const char *run_output(struct probe_run run);

/* The library changes nothing that the case prints. Returns that. */
const char *assert_transparent(struct probe_run run);
void assert_waits_skipped(const char *output);
void assert_waits_kept(const char *output);
void assert_paid(const char *output);

void add_binary_tests(TCase *tests);
void add_lookup_tests(TCase *tests);
void add_route_tests(TCase *tests);
void add_loader_tests(TCase *tests);
void add_lifetime_tests(TCase *tests);

#endif
