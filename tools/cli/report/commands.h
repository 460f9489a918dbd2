/* The subcommands that read records. */
#ifndef ASYNCFILL_REPORT_COMMANDS_H
#define ASYNCFILL_REPORT_COMMANDS_H

#include <stdbool.h>
#include <stdio.h>

enum {
    REPORT_OK = 0,
    REPORT_FAILED = 1, /* something could not be read or written; stderr says why */
    REPORT_USAGE = 2,
};

/* argv[0] is the subcommand. Both print their own --help, may be called more than once, and return
 * one of the values above or the N of --error-exitcode.
 *
 *   report FILES|DIR [--format text|json|html|trace] [--output FILE] [--binaries DIR] [--top N]
 *          [--no-times] [--suppressions FILE] [--error-exitcode N] [--threshold TIME]
 *          [--allow-unfinished]
 *   diff A B [--format text|json] and the same options
 *
 * The report goes to stdout unless --output names a file. */
int report_command(int argc, char **argv);
int diff_command(int argc, char **argv);

/* report_command with `out` in place of stdout. */
int report_command_to(FILE *out, int argc, char **argv);

/* Resolves the patterns of a suppressions file against `program` (a path, or a name on PATH) and
 * the libraries that it needs, and writes the file that ASYNCFILL_EXCLUDE takes. On failure it
 * says why on stderr. */
bool report_write_exclusions(const char *suppressions, const char *program, const char *output);

#endif
