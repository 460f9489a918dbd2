/* asyncfill run: the program under the library, then the report. */
#include "common/library_flags.h"
#include "report/commands.h"
#include "report/settings.h"
#include "report/suppress.h"
#include "run/inspect.h"
#include "run/preload.h"
#include "run/process.h"
#include "run/records.h"
#include "run/scratch.h"
#include "subcommands.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NO_REPORT,
    REPORT_FILE
};

static const struct flag flags[] = {
    [NO_REPORT] = {"no-report", NULL,
                   "Only run the program. Records are still written if --output is set."},
    [REPORT_FILE] = {"report", "FILE", "Write the report there instead of to stderr."},
    {NULL, NULL, NULL},
};

struct run_settings {
    bool no_report;
    struct settings report;
    const struct patterns *suppressions;
};

static const char *take(void *state, size_t flag, const char *value)
{
    struct run_settings *run = state;
    if (flag == REPORT_FILE)
        return settings_take_output(&run->report, value);
    run->no_report = true;
    return NULL;
}

/* For a file or an exit status, so that having none is a failure. */
static bool needs_report(const struct run_settings *run)
{
    return run->report.error_exitcode || run->report.output;
}

/* A mistake should show now, not after a long run. */
static void prepare_report(struct run_settings *run)
{
    settings_check(&run->report);
    if (needs_report(run) && (run->no_report || option(OPTION_MODE) == MODE_OFF))
        FAIL(EXIT_USAGE, "--error-exitcode and --report need a report, and %s makes none",
             run->no_report ? "--no-report" : "mode off");
    if (run->report.suppressions && !(run->suppressions = suppress_load(run->report.suppressions)))
        exit(EXIT_USAGE);
}

/* Ends as the program did, or with `otherwise` if it succeeded. */
static int pass_on(struct process_result result, int otherwise)
{
    if (WIFSIGNALED(result.status))
        process_die_by(WTERMSIG(result.status));
    return result.status != 0 ? WEXITSTATUS(result.status) : otherwise;
}

static int run_and_report(struct run_settings *run, char **program)
{
    const char *output = records_output();
    struct words before = records_list(output);
    setenv(library_variable(OPTION_OUTPUT), output, 1);
    struct process_result result = process_run(&(struct process_options){.argv = program});

    signal(SIGPIPE, SIG_IGN); /* a closed stderr must not replace the program's status */
    struct words records = records_added(output, before);
    if (!records.count) {
        log_line("nothing to report: no process here recorded a CUDA call");
        return pass_on(result, needs_report(run) ? REPORT_FAILED : REPORT_OK);
    }
    int status = report_write(stderr, &run->report, records, run->suppressions);
    if (status != REPORT_OK && !option_values[OPTION_OUTPUT].given) {
        scratch_keep();
        log_line("the records are kept in %s", scratch_path(""));
    }
    return pass_on(result, status);
}

int run_command(int argc, char **argv)
{
    struct run_settings run = {0};
    struct syntax syntax = {
        "run [options] [--] PROGRAM [ARGUMENTS]\n"
        "Runs the program under the library, then prints the report. The exit status is the "
        "program's.",
        OPERANDS_PROGRAM,
        {{flags, take, &run, NULL}, settings_flags(&run.report), library_flags()}};
    char **program = flags_parse(&syntax, argc, argv).items;
    options_load(environ);
    prepare_report(&run);
    inspect_warn(*program);
    preload_resolve_exclusions(*program);
    preload_enable();
    if (!run.no_report && option(OPTION_MODE) != MODE_OFF)
        return run_and_report(&run, program);
    return pass_on(process_run(&(struct process_options){.argv = program}), EXIT_SUCCESS);
}
