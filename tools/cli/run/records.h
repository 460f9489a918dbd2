/* Where a run's records go, and which of the files there it wrote. */
#ifndef ASYNCFILL_CLI_RECORDS_H
#define ASYNCFILL_CLI_RECORDS_H

#include "common/text.h"

/* The value for ASYNCFILL_OUTPUT: the user's, made absolute, or else a temporary folder. */
const char *records_output(void);

/* The files that such a value can stand for, sorted. */
struct words records_list(const char *output);

/* The regular files among them that are not in an earlier list. */
struct words records_added(const char *output, struct words before);

#endif
