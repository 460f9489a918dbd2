/* Runs the command as a user would: from a shell, in an empty folder, on the simulated driver. */
#ifndef TESTS_COMMAND_SHELL_CASE_H
#define TESTS_COMMAND_SHELL_CASE_H

#include "harness/suite.h"

/* The script finds `asyncfill` on its PATH, a legacy CUDA program in $APP, the build tree in
 * $BUILD, and an empty $TMPDIR. Its stdout and stderr are joined. */
struct shell_case {
    const char *script;
    int status;
    const char *has[3]; /* extended regular expressions, each matched within a line */
    const char *lacks;
};

void shell_check(const struct shell_case *expected);

/* A suite of one looped test, each run of which starts in a folder of its own. */
Suite *shell_suite(const char *name, const TTest *test, int count);

#endif
