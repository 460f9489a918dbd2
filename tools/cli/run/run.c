/* asyncfill run: the program under the library, then the report. */
#include "commands.h"
#include "common/flags.h"
#include "common/text.h"
#include "report/commands.h"
#include "report/settings.h"
#include "report/suppress.h"
#include "run/inspect.h"
#include "run/preload.h"
#include "run/process.h"
#include "run/records.h"
#include "run/scratch.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum {
    REPORT_ARGUMENTS_MAX = 256
};

enum {
    NO_REPORT,
    REPORT_FILE,
    SUPPRESSIONS
};

/* All but the first go to `report`. */
static const struct flag flags[] = {
    [NO_REPORT] = {"no-report", NULL,
                   "Only run the program. Records are still written if --output is set."},
    [REPORT_FILE] = {"report", "FILE", "Write the report there instead of to stderr."},
    [SUPPRESSIONS] = {"suppressions", "FILE",
                      "Leave out the findings that match this file's patterns."},
    {"format", "text|json|html|trace", "The report's format."},
    {"top", "N", "List this many call sites."},
    {"no-times", NULL, "Leave times out of the report."},
    {"binaries", "DIR", "Look there too for the programs and libraries that a record names."},
    {"error-exitcode", "N",
     "Exit with N if the program succeeds with a race, or time over the threshold."},
    {"threshold", "TIME", "The recoverable time that --error-exitcode lets pass."},
    {"allow-unfinished", NULL, "Let --error-exitcode pass a process that did not reach exit."},
    {NULL, NULL, NULL},
};

struct request {
    bool no_report;
    bool needs_report; /* for a file or an exit status, so that having none is a failure */
    size_t count;
    char *report_arguments[REPORT_ARGUMENTS_MAX];
};

static void take(void *state, size_t flag, const char *value)
{
    struct request *request = state;
    const char *name = flag == REPORT_FILE ? "output" : flags[flag].name;
    struct stat status;
    /* They are read before the run and again after it, and a pipe gives them only once. */
    if (flag == SUPPRESSIONS && stat(value, &status) == 0 && S_ISFIFO(status.st_mode))
        value = scratch_copy(value, ".suppressions");
    if (flag == NO_REPORT)
        request->no_report = true;
    else if (request->count < REPORT_ARGUMENTS_MAX)
        request->report_arguments[request->count++] =
            value ? text_format("--%s=%s", name, value) : text_format("--%s", name);
    else
        FAIL(EXIT_USAGE, "run takes fewer than %d flags for the report", REPORT_ARGUMENTS_MAX);
}

/* A slip should show now, not after a long run. */
static void check_report_flags(struct request *request)
{
    struct settings settings;
    const char *problem = settings_parse(&settings, (int)request->count, request->report_arguments);
    if (problem || (problem = settings_check_folders(&settings)))
        FAIL(EXIT_USAGE, "%s", pool_printable(problem));
    request->needs_report = settings.error_exitcode || settings.output;
    if (request->needs_report && (request->no_report || option(OPTION_MODE) == MODE_OFF))
        FAIL(EXIT_USAGE, "--error-exitcode and --report need a report, and %s makes none",
             request->no_report ? "--no-report" : "mode off");
    if (settings.suppressions && !suppress_load(settings.suppressions))
        exit(EXIT_USAGE);
    pool_release();
}

static int report_on_new_records(const struct request *request, const char *output,
                                 const glob_t *before, bool *found)
{
    glob_t after = records_list(output);
    char **argv = calloc(request->count + after.gl_pathc + 1, sizeof *argv);
    if (!argv)
        FAIL(EXIT_TROUBLE, "out of memory");
    memcpy(argv, request->report_arguments, request->count * sizeof *argv);
    size_t records = records_added(before, &after, argv + request->count);

    *found = records != 0;
    int result = request->needs_report ? REPORT_FAILED : REPORT_OK;
    if (records)
        result = report_command_to(stderr, (int)(request->count + records), argv);
    else
        log_line("nothing to report: no process here recorded a CUDA call");
    free(argv);
    globfree(&after);
    return result;
}

/* Ends as the program did, or with `otherwise` if it succeeded. */
static int pass_on(struct ending ending, int otherwise)
{
    if (WIFSIGNALED(ending.status))
        process_die_by(WTERMSIG(ending.status));
    return ending.status != 0 ? WEXITSTATUS(ending.status) : otherwise;
}

static int run_and_report(const struct request *request, char **program)
{
    const char *output = records_output();
    glob_t before = records_list(output);
    setenv(flags_variable(OPTION_OUTPUT), output, 1);
    struct ending ending = process_run(&(struct process){.argv = program});

    signal(SIGPIPE, SIG_IGN); /* a closed stderr must not replace the program's status */
    bool records = false;
    int result = report_on_new_records(request, output, &before, &records);
    globfree(&before);
    if (result != REPORT_OK && records && !option_values[OPTION_OUTPUT].given) {
        scratch_keep();
        log_line("the records are kept in %s", scratch_path(""));
    }
    return pass_on(ending, result);
}

int run_command(int argc, char **argv)
{
    static const struct syntax syntax = {
        "run [options] [--] PROGRAM [ARGUMENTS]\n"
        "Runs the program under the library, then prints the report. The exit status is the "
        "program's.",
        flags, take};
    struct request request = {.count = 1, .report_arguments = {"report"}};
    const char *exclusions = getenv(flags_variable(OPTION_EXCLUDE));
    char **program = flags_parse_program(&syntax, &request, argc, argv);
    check_report_flags(&request);
    inspect_warn(*program);
    preload_resolve_exclusions(exclusions, *program);
    preload_enable();
    if (!request.no_report && option(OPTION_MODE) != MODE_OFF)
        return run_and_report(&request, program);
    return pass_on(process_run(&(struct process){.argv = program}), EXIT_SUCCESS);
}

int exclude_command(int argc, char **argv)
{
    bool help = false;
    bool plain = true;
    for (int i = 1; i < argc; i++) {
        help |= strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0;
        if (!help && *argv[i] == '-')
            log_line("exclude takes three paths, and no '%s'", argv[i]);
        plain &= *argv[i] != '-';
    }
    if (argc == 4 && plain)
        return report_write_exclusions(argv[1], argv[2], argv[3]) ? EXIT_SUCCESS : EXIT_FAILURE;
    fputs("usage: asyncfill exclude PATTERNS PROGRAM OUTPUT\n"
          "Finds the call sites in PROGRAM and its libraries that match a suppressions file, and\n"
          "writes them to OUTPUT. With ASYNCFILL_EXCLUDE=OUTPUT they are never rewritten.\n",
          help ? stdout : stderr);
    return help ? EXIT_SUCCESS : EXIT_USAGE;
}
