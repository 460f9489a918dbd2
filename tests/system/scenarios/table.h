/* The rows of scenarios.def, for the program that runs them and the suites that judge it. */
#ifndef TESTS_SCENARIOS_TABLE_H
#define TESTS_SCENARIOS_TABLE_H

#include <stdbool.h>
#include <stddef.h>

/* The program prints the first and last around each scenario's own output. */
#define BEGIN_LINE "begin %s\n"
#define SKIPPED_LINE "skipped for want of "
#define PASSED_LINE "passed %s\n"

enum scenario_mode {
    BARE = 1 << 0, /* nothing is preloaded */
    OFF = 1 << 1,
    OBSERVE = 1 << 2,
    SAFE = 1 << 3,
    OVERLAP = 1 << 4,
    FORCE = 1 << 5,

    UP_TO_SAFE = BARE | OFF | OBSERVE | SAFE,
    UP_TO_OVERLAP = UP_TO_SAFE | OVERLAP,
    EVERY_MODE = UP_TO_OVERLAP | FORCE,
    PRELOADED = EVERY_MODE & ~BARE,
    ROUTING = OVERLAP | FORCE,
    REWRITING = SAFE | ROUTING
};

enum trait {
    LASTING = 1 << 0,  /* leaves state behind, so no other scenario may share its process */
    COLD = 1 << 1,     /* makes the first CUDA call itself */
    SIM_ONLY = 1 << 2, /* needs a device that only the simulated driver can be */
    CORE = 1 << 3,     /* also runs with the shared runtime, and with per-thread default streams */
    MANAGED_VARIABLE = 1 << 4, /* runs in the build that has one */
    ALONE = 1 << 5,     /* counts or takes the device's memory, so no other process may run */
    OPTIONAL = 1 << 6,  /* needs what few machines have; any other skip is a failure */
    CORES = 1 << 7,     /* what it shows needs two cores */
    UNBATCHED = 1 << 8, /* it counts on each launch and write being a driver call of its own */
    PAUSING = SIM_ONLY | UNBATCHED, /* it stops a thread inside such a call */
    OWN_PROCESS = LASTING | COLD | ALONE
};

enum {
    ROW_ENV_MAX = 4
};

struct scenario {
    const char *name;
    bool again;
    unsigned modes; /* those in which it must pass */
    unsigned traits;
    const char *env[ROW_ENV_MAX];
    const char *guards; /* a rule without which it must fail */
    /* In the modes that rewrite, and for text in observe too, what stderr must show: */
    const char *rewrites; /* the summary's label for a kind of call, of which some were rewritten */
    const char *keeps;    /* the same, of which none was */
    const char *says;     /* some text, once */
    const char *omits;    /* some text, never */
};

extern const struct scenario rows[];
extern const size_t row_count;

/* The first row with that name, or NULL. */
const struct scenario *row_named(const char *name);

#endif
