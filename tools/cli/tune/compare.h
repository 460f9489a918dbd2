/* Compares a run's output with that of bare runs, ignoring what differs among those. */
#ifndef ASYNCFILL_CLI_COMPARE_H
#define ASYNCFILL_CLI_COMPARE_H

#include <regex.h>
#include <stdbool.h>
#include <stddef.h>

enum {
    REFERENCES = 3 /* bare runs; with only two, timings agree by chance too often */
};

struct comparison {
    const char *difference; /* such as "at line 3"; NULL if there is none */
    bool partial;           /* something differed among the bare runs, and was not compared */
};

/* Text is compared word by word, so a result is checked even on a line that also holds a timing.
 * Lines that match `ignore`, which may be NULL, and the library's own are left out. Other files are
 * compared byte by byte. */
struct comparison compare_files(const char *const references[REFERENCES], const char *path,
                                const regex_t *ignore);

#endif
