/* The arguments of `report` and `diff`. */
#ifndef ASYNCFILL_REPORT_SETTINGS_H
#define ASYNCFILL_REPORT_SETTINGS_H

#include "report/binary.h"

#include <stdio.h>

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML,
    FORMAT_TRACE,
};

struct settings {
    LIST(const char *) inputs;
    enum format format;
    const char *output, *suppressions;
    struct binaries binaries;
    size_t top; /* 0 for all */
    bool help, no_times, allow_unfinished, has_top, has_threshold;
    int error_exitcode;
    uint64_t threshold;
};

/* Returns NULL, or what is wrong. */
const char *settings_parse(struct settings *settings, int argc, char **argv);

/* Returns NULL, or which folder named in the settings is missing. */
const char *settings_check_folders(const struct settings *settings);

void settings_print_flags(FILE *out);

#endif
