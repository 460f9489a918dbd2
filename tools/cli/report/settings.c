#include "report/settings.h"

#include "subcommands.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#define NANOSECONDS_MAX 1e18

enum {
    TOP_MAX = 1000000,
    EXIT_CODE_MAX = 255,
};

enum {
    FORMAT,
    TOP,
    NO_TIMES,
    BINARIES,
    SUPPRESSIONS,
    ERROR_EXITCODE,
    THRESHOLD,
    ALLOW_UNFINISHED
};

static const struct flag flags[] = {
    [FORMAT] = {"format", "text|json|html|trace", "The report's format. diff has the first two."},
    [TOP] = {"top", "N", "List N call sites, or all with 0. Default: 10 in text, otherwise all."},
    [NO_TIMES] = {"no-times", NULL, "Leave times out, and rank by number of calls."},
    [BINARIES] = {"binaries", "DIR", "Look there first for programs and libraries. Repeatable."},
    [SUPPRESSIONS] = {"suppressions", "FILE", "Leave out the findings that match its patterns."},
    [ERROR_EXITCODE] = {"error-exitcode", "N",
                        "Exit with N on a race, or time over the threshold."},
    [THRESHOLD] = {"threshold", "TIME",
                   "Recoverable time to let pass. Default: 1% of the run, or 1ms."},
    [ALLOW_UNFINISHED] = {"allow-unfinished", NULL, "Let pass a process that did not reach exit."},
    {NULL, NULL, NULL},
};

static const char *read_format(struct settings *settings, const char *value)
{
    static const char *const names[] = {"text", "json", "html", "trace"};
    for (enum format format = FORMAT_TEXT; format <= FORMAT_TRACE; format++) {
        if (strcasecmp(value, names[format]) == 0) {
            settings->format = format;
            return NULL;
        }
    }
    return "text, json, html or trace";
}

static const char *read_threshold(struct settings *settings, const char *value)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"ns", 1},   {"us", 1e3}, {"\xc2\xb5s", 1e3},
                 {"ms", 1e6}, {"s", 1e9},  {"min", 6e10}};
    char *unit = NULL;
    double number = strtod(value, &unit);
    bool plain = unit != value && unit == value + strspn(value, "0123456789.");
    unit += *unit == ' ';
    for (size_t i = 0; plain && i < sizeof units / sizeof *units; i++) {
        double nanoseconds = number * units[i].nanoseconds;
        if ((strcasecmp(unit, units[i].name) == 0 || (!*unit && number == 0)) &&
            nanoseconds < NANOSECONDS_MAX) {
            settings->threshold = (uint64_t)nanoseconds;
            settings->has_threshold = true;
            return NULL;
        }
    }
    return "a time with its unit, such as 500us, 20ms or 1.5s";
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static const char *take(void *state, size_t flag, const char *value)
{
    struct settings *settings = state;
    switch (flag) {
    case FORMAT:
        return read_format(settings, value);
    case TOP:
        settings->has_top = true;
        return flags_number(value, 0, TOP_MAX, &settings->top);
    case BINARIES:
        *LIST_ADD(settings->binaries.folders) = value;
        return is_folder(value) ? NULL : "a folder";
    case SUPPRESSIONS:
        if (settings->suppressions || !*value)
            return "one file, given once";
        settings->suppressions = value;
        return NULL;
    case ERROR_EXITCODE:
        return flags_number(value, 0, EXIT_CODE_MAX, &settings->error_exitcode);
    case THRESHOLD:
        return read_threshold(settings, value);
    default:
        *(flag == NO_TIMES ? &settings->no_times : &settings->allow_unfinished) = true;
        return NULL;
    }
}

struct flag_set settings_flags(struct settings *settings)
{
    return (struct flag_set){flags, take, settings, NULL};
}

const char *settings_take_output(struct settings *settings, const char *path)
{
    settings->output = path;
    return *path ? NULL : "a file";
}

void settings_check(const struct settings *settings)
{
    if (settings->no_times && settings->has_threshold)
        FAIL(EXIT_USAGE, "--threshold is a time, so it cannot go with --no-times");
    if (settings->no_times && settings->format == FORMAT_TRACE)
        FAIL(EXIT_USAGE, "a trace is made of times, so it cannot go with --no-times");
}
