/* The subcommands that read records and patterns. */
#ifndef ASYNCFILL_REPORT_COMMANDS_H
#define ASYNCFILL_REPORT_COMMANDS_H

#include "common/text.h"

#include <stdbool.h>
#include <stdio.h>

struct patterns;
struct settings;

enum {
    REPORT_OK = 0,
    REPORT_FAILED = 1, /* something could not be read or written; stderr says why */
    REPORT_USAGE = 2,
};

/* argv[0] is the subcommand. They exit on --help or a mistake in the arguments. Otherwise they
 * return one of the values above or the N of --error-exitcode, and may be called again. */
int report_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int exclude_command(int argc, char **argv);

/* What `report` does once it has its flags, with `out` in place of stdout. */
int report_write(FILE *out, struct settings *settings, struct words records,
                 const struct patterns *suppressions);

/* Resolves the patterns of a suppressions file against `program` (a path, or a name on PATH) and
 * the libraries that it needs, and writes the file that ASYNCFILL_EXCLUDE takes. On failure it
 * says why on stderr. */
bool report_write_exclusions(const char *suppressions, const char *program, const char *output);

#endif
