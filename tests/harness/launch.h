/* Starts the programs under test. It needs no Check, and several threads may use it at once. */
#ifndef TESTS_HARNESS_LAUNCH_H
#define TESTS_HARNESS_LAUNCH_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define LIKE_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* Under the build tree. */
#define LIBRARY "lib/libasyncfill.so"
#define SIM_DRIVER "tests/sim"

enum {
    LAUNCH_ARGUMENTS_MAX = 256,
    LAUNCH_VARIABLES_MAX = 24,
    LAUNCH_TEXT_MAX = 32768
};

/* A command line, from an initialiser or the functions below. The child inherits the environment
 * less ASYNCFILL_* and LD_PRELOAD. */
struct launch_spec {
    const char *arguments[LAUNCH_ARGUMENTS_MAX + 1];
    const char *variables[LAUNCH_VARIABLES_MAX]; /* NAME=value or NULL; the last for a name wins */
    const char *preloads[2];                     /* LD_PRELOAD, as paths under the build tree */
    const char *libraries[2];                    /* LD_LIBRARY_PATH, likewise */
    unsigned seconds;                            /* after which it is killed; 0 for a default */

    size_t text_used;
    char text[LAUNCH_TEXT_MAX]; /* of the added words, so a launch that has any cannot be moved */
};

struct child {
    int status; /* the exit status, or 128 + the signal */
    bool timed_out;
    char *out;
    char *err;
};

/* Found from the running program, which is in tests/bin, so that the tree can be moved. */
const char *build_root(void);

/* The number in an environment variable. Anything else there ends the process. */
size_t count_from(const char *variable, size_t if_unset);

/* The caller frees it. */
LIKE_PRINTF(1) char *format(const char *pattern, ...);

LIKE_PRINTF(2) void launch_add(struct launch_spec *launch, const char *pattern, ...);
LIKE_PRINTF(2) void launch_set(struct launch_spec *launch, const char *pattern, ...);

/* With a rule to drop, even "", it is the test build of the library that is preloaded. */
void launch_preload(struct launch_spec *launch, const char *mode, const char *dropped_rule);
void launch_simulate(struct launch_spec *launch, const char *policy, uint64_t seed);

/* One line, for a shell. */
void launch_print(const struct launch_spec *launch, FILE *file);

struct child launch_run(const struct launch_spec *launch);
void child_free(struct child *child);

/* Runs a function on that many threads, to its end on each. */
void in_parallel(unsigned threads, void *(*function)(void *), void *argument);

#endif
