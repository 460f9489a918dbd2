/* Strings, and printing users' text so that it stays text. */
#ifndef ASYNCFILL_CLI_TEXT_H
#define ASYNCFILL_CLI_TEXT_H

#include "base/log.h"
#include "common/pool.h"

#include <stdlib.h>

#define FAIL(status, ...)      \
    do {                       \
        log_line(__VA_ARGS__); \
        exit(status);          \
    } while (0)

struct words {
    char **items; /* a LIST */
    size_t count;
};

/* `text` as one word of a shell command, quoted if it needs to be. */
const char *text_quote(const char *text);

/* Prints a line to stdout, with control characters replaced. */
void text_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* `status`, or a failure if it is 0 and stdout could not be written. */
int text_finish(int status);

#endif
