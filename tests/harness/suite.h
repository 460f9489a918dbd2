/* What every Check suite shares: main(), paths in the build tree, and running a child process. */
#ifndef TESTS_HARNESS_SUITE_H
#define TESTS_HARNESS_SUITE_H

#include <check.h>
#include <stdbool.h>

/* Defined by each suite. NULL reports the whole suite as skipped. */
Suite *test_suite(void);

/* Says that this machine cannot run `what`. The other tests go on, and unless one fails, the suite
 * reports as skipped. */
void test_skip(const char *what);

/* A path under the build tree, found from the running program so that the tree can be moved.
 * The string lives as long as the process. */
const char *build_path(const char *relative);

/* "NAME=" followed by build_path(relative), for a child's environment. */
const char *build_variable(const char *name, const char *relative);

/* Whether the installed driver has a device. Asked in a child, so this process stays fork-safe. */
bool have_gpu(void);

struct child {
    int status; /* the exit status, or 128 + the signal */
    bool timed_out;
    char *out;
    char *err;
};

/* Runs argv to its end, or kills it after `seconds`. The child inherits the environment less
 * ASYNCFILL_* and LD_PRELOAD, plus the NAME=value strings of `env`. Both lists end with NULL. */
struct child child_run(const char *const argv[], const char *const env[], unsigned seconds);
void child_free(struct child *child);

#endif
