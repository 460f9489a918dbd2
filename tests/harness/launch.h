/* For the suites that start test programs: command lines, and running several at once. */
#ifndef TESTS_HARNESS_LAUNCH_H
#define TESTS_HARNESS_LAUNCH_H

#include "harness/suite.h"

#include <stdint.h>
#include <stdio.h>

#define LIKE_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

enum {
    COMMAND_WORDS_MAX = 256
};

struct command {
    char *arguments[COMMAND_WORDS_MAX + 1];
    char *variables[COMMAND_WORDS_MAX + 1];
};

/* The caller frees it. */
LIKE_PRINTF(1) char *format(const char *pattern, ...);

/* A program in tests/programs/bin. */
LIKE_PRINTF(1) struct command command_start(const char *pattern, ...);
LIKE_PRINTF(2) void command_add(struct command *command, const char *pattern, ...);
LIKE_PRINTF(2) void command_set(struct command *command, const char *pattern, ...);

/* With a rule to drop, even "", it is the test build of the library that is preloaded. */
void command_preload(struct command *command, const char *mode, const char *dropped_rule);
void command_simulate(struct command *command, const char *policy, uint64_t seed);

struct child command_run(const struct command *command, unsigned seconds);

/* One line, for a shell. */
void command_print(const struct command *command, FILE *file);
void command_free(struct command *command);

/* Runs a function on that many threads, to its end on each. */
void in_parallel(unsigned threads, void *(*function)(void *), void *argument);

#endif
