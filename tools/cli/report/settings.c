#include "report/settings.h"

#include "base/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define NANOSECONDS_MAX 1e18

enum {
    TOP_MAX = 1000000,
    EXIT_CODE_MAX = 255,
};

/* Each returns NULL, or what it expected. A flag that takes no value gets NULL. */
typedef const char *flag_reader(struct settings *settings, const char *value);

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

static const char *read_output(struct settings *settings, const char *value)
{
    settings->output = value;
    return NULL;
}

static const char *read_binaries(struct settings *settings, const char *value)
{
    *LIST_ADD(settings->binaries.folders) = value;
    return NULL;
}

static const char *read_suppressions(struct settings *settings, const char *value)
{
    const char *earlier = settings->suppressions;
    settings->suppressions = value;
    return earlier ? "one file, given once" : NULL;
}

static bool read_count(const char *value, unsigned long most, unsigned long *count)
{
    *count = strtoul(value, NULL, 10);
    return !value[strspn(value, DIGITS)] && *count <= most;
}

static const char *read_top(struct settings *settings, const char *value)
{
    unsigned long count = 0;
    if (!read_count(value, TOP_MAX, &count))
        return "a number up to 1000000, or 0 for all";
    settings->top = count;
    settings->has_top = true;
    return NULL;
}

static const char *read_exit_code(struct settings *settings, const char *value)
{
    unsigned long code = 0;
    if (!read_count(value, EXIT_CODE_MAX, &code))
        return "a number from 0 to 255";
    settings->error_exitcode = (int)code;
    return NULL;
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
    bool plain = unit != value && unit == value + strspn(value, DIGITS ".");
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

static const char *read_no_times(struct settings *settings, const char *value)
{
    (void)value;
    settings->no_times = true;
    return NULL;
}

static const char *read_allow_unfinished(struct settings *settings, const char *value)
{
    (void)value;
    settings->allow_unfinished = true;
    return NULL;
}

static const struct flag {
    const char *name, *value, *help;
    flag_reader *read;
} flags[] = {
    {"--format", "FORMAT", "text, json, html or trace; diff has the first two", read_format},
    {"--output", "FILE", "write there instead of to stdout", read_output},
    {"--top", "N", "list N call sites, or all with 0 (text: 10; otherwise all)", read_top},
    {"--binaries", "DIR", "look there first for programs and libraries; repeatable", read_binaries},
    {"--suppressions", "FILE", "leave out the findings that match its patterns", read_suppressions},
    {"--error-exitcode", "N", "exit with N on a race, or time over the threshold", read_exit_code},
    {"--threshold", "TIME", "recoverable time to let pass (1% of the run, or 1ms)", read_threshold},
    {"--allow-unfinished", "", "let pass a process that did not reach exit", read_allow_unfinished},
    {"--no-times", "", "leave times out, and rank by number of calls", read_no_times},
};

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *settings_check_folders(const struct settings *settings)
{
    for (size_t i = 0; i < settings->binaries.folders.count; i++)
        if (!is_folder(settings->binaries.folders.items[i]))
            return pool_format("--binaries %s: not a folder", settings->binaries.folders.items[i]);
    return NULL;
}

void settings_print_flags(FILE *out)
{
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        fprintf(out, "  %-22s %s\n", pool_format("%s %s", flags[i].name, flags[i].value),
                flags[i].help);
}

static const struct flag *find_flag(const char *argument)
{
    size_t length = strcspn(argument, "=");
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        if (strlen(flags[i].name) == length && strncmp(flags[i].name, argument, length) == 0)
            return &flags[i];
    return NULL;
}

/* `diff --no-times off on` may name two folders. */
static bool is_meant_as_on_or_off(const char *word)
{
    uint64_t number = 0;
    return option_parse_switch(word, &number) && access(word, F_OK) != 0;
}

/* Moves *index to the last argument that it used. */
static const char *read_flag(struct settings *settings, int argc, char **argv, int *index)
{
    const struct flag *flag = find_flag(argv[*index]);
    if (!flag)
        return pool_format("unknown option %s; --help lists them", argv[*index]);
    const char *equals = strchr(argv[*index], '=');
    const char *next = *index + 1 < argc ? argv[*index + 1] : "";
    if (!*flag->value)
        return equals || is_meant_as_on_or_off(next) ? pool_format("%s takes no value", flag->name)
                                                     : flag->read(settings, NULL);
    const char *value = equals ? equals + 1 : next;
    *index += !equals;
    if (!*value || (!equals && (find_flag(next) || strcmp(next, "--") == 0)))
        return pool_format("%s needs a value: %s %s", flag->name, flag->name, flag->value);
    const char *expected = flag->read(settings, value);
    return expected ? pool_format("%s %s: expected %s", flag->name, value, expected) : NULL;
}

const char *settings_parse(struct settings *settings, int argc, char **argv)
{
    *settings = (struct settings){0};
    const char *problem = NULL;
    bool only_inputs = false;
    for (int i = 1; i < argc && !problem; i++) {
        if (only_inputs || *argv[i] != '-')
            *LIST_ADD(settings->inputs) = argv[i];
        else if (strcmp(argv[i], "--") == 0)
            only_inputs = true;
        else if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0)
            settings->help = true;
        else
            problem = read_flag(settings, argc, argv, &i);
    }
    if (!problem && settings->no_times && settings->has_threshold)
        return "--threshold is a time, so it cannot go with --no-times";
    if (!problem && settings->no_times && settings->format == FORMAT_TRACE)
        return "a trace is made of times, so it cannot go with --no-times";
    return problem;
}
