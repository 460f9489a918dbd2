/* The flags that shape a report, which `report`, `diff` and `run` share. */
#ifndef ASYNCFILL_REPORT_SETTINGS_H
#define ASYNCFILL_REPORT_SETTINGS_H

#include "common/flags.h"
#include "report/binary.h"

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_HTML,
    FORMAT_TRACE,
};

struct settings {
    enum format format;
    const char *output, *suppressions;
    struct binaries binaries;
    unsigned top; /* 0 for all */
    bool no_times, allow_unfinished, has_top, has_threshold;
    unsigned error_exitcode;
    uint64_t threshold;
};

/* They leave `output` to the subcommand, since `run --output` is the library's. */
struct flag_set settings_flags(struct settings *settings);

/* For a `take` of the subcommand's own. */
const char *settings_take_output(struct settings *settings, const char *path);

/* Exits if the flags do not go together. */
void settings_check(const struct settings *settings);

#endif
