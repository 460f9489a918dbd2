/* Where a run's records go, and which of the files there it wrote. */
#ifndef ASYNCFILL_CLI_RECORDS_H
#define ASYNCFILL_CLI_RECORDS_H

#include <glob.h>
#include <stddef.h>

/* The value for ASYNCFILL_OUTPUT: the user's, made absolute, or else a temporary folder. */
const char *records_output(void);

/* The files that such a value can stand for, sorted. Free it with globfree. */
glob_t records_list(const char *output);

/* Stores the regular files of `after` that are not in `before`, and returns how many. */
size_t records_added(const glob_t *before, const glob_t *after, char **paths);

#endif
