#include "report/commands.h"

#include "base/log.h"
#include "report/report.h"
#include "report/suppress.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct job {
    struct settings settings;
    struct report reports[2];
    size_t report_count; /* 1 for `report`, 2 for `diff` */
    bool complete;       /* every input could be read */
};

static const char *check_settings(const struct job *job)
{
    const struct settings *settings = &job->settings;
    if (job->report_count == 1 && !settings->inputs.count)
        return "report needs a record, or a folder of them; ASYNCFILL_OUTPUT=PATH makes one";
    if (job->report_count == 2 && settings->inputs.count != 2)
        return "diff needs two runs, each a record or a folder of them";
    if (job->report_count == 2 && settings->format > FORMAT_JSON)
        return "diff writes text or json";
    return settings_check_folders(settings);
}

static bool load(struct job *job)
{
    struct settings *settings = &job->settings;
    const struct patterns *suppressions = NULL;
    if (settings->suppressions && !(suppressions = suppress_load(settings->suppressions)))
        return false;
    /* Text and JSON need no events, and are quicker for not reading them. */
    job->reports[0].checks_totals = job->reports[1].checks_totals =
        settings->error_exitcode || settings->format > FORMAT_JSON;
    job->complete = true;
    for (size_t i = 0; i < settings->inputs.count; i++)
        job->complete &=
            inputs_add(&job->reports[i % job->report_count], settings->inputs.items[i]);
    for (size_t i = 0; i < job->report_count; i++) {
        if (!job->reports[i].processes.count)
            return false;
        job->reports[i].settings = settings;
        analysis_run(&job->reports[i], &settings->binaries, suppressions);
        job->complete &= !report_is_unreadable(&job->reports[i]);
    }
    return true;
}

static bool has_findings(const struct report *report)
{
    for (size_t i = 0; i < report->sites.count; i++)
        for (enum finding finding = 0; finding < FINDING_COUNT; finding++)
            if (report->sites.items[i]->findings[finding].calls)
                return true;
    return false;
}

static bool is_over_threshold(const struct report *report)
{
    const struct settings *settings = report->settings;
    if (settings->no_times)
        return has_findings(report);
    return report->races ||
           (settings->has_threshold ? report->worst->cost.recoverable > settings->threshold
                                    : analysis_worthwhile(report));
}

/* Returns whether --error-exitcode applies. */
static bool write_job(FILE *out, const struct job *job)
{
    static void (*const writers[])(FILE *, const struct report *) = {
        [FORMAT_TEXT] = terminal_write,
        [FORMAT_JSON] = json_write,
        [FORMAT_HTML] = html_write,
        [FORMAT_TRACE] = trace_write,
    };
    if (job->report_count == 2)
        return diff_write(out, &job->reports[0], &job->reports[1]);
    writers[job->settings.format](out, &job->reports[0]);
    return is_over_threshold(&job->reports[0]);
}

/* A slip such as `--output run.rec` must not cost a run. */
static FILE *open_output(const char *path)
{
    struct stat status;
    FILE *old = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool record = old && reader_recognises(old);
    if (old)
        fclose(old);
    FILE *out = record ? NULL : fopen(path, "we");
    if (!out)
        log_line("cannot write %s: %s", pool_printable(path),
                 record ? "it is a record, and would be lost" : strerror(errno));
    return out;
}

/* What a gate did not see could hold anything. */
static bool gate_saw_everything(const struct job *job)
{
    const struct report *reports = job->reports;
    if (reports[0].partial || reports[1].partial)
        log_line("failing: --error-exitcode needs every input whole");
    else if ((reports[0].unfinished || reports[1].unfinished) && !job->settings.allow_unfinished)
        log_line("failing: a process did not reach exit, so its record is partial; "
                 "--allow-unfinished accepts that");
    else
        return true;
    return false;
}

static int deliver(FILE *out, const struct job *job)
{
    const struct settings *settings = &job->settings;
    if (settings->output && !(out = open_output(settings->output)))
        return REPORT_FAILED;
    bool failing = write_job(out, job);
    bool written = fflush(out) == 0 && !ferror(out);
    if (settings->output)
        written &= fclose(out) == 0;
    if (!written) {
        log_line("cannot write the report: %s", strerror(errno));
        return REPORT_FAILED;
    }
    if (failing && settings->error_exitcode)
        return settings->error_exitcode;
    if (settings->error_exitcode && !gate_saw_everything(job))
        return REPORT_FAILED;
    return job->complete ? REPORT_OK : REPORT_FAILED;
}

static int run_job(FILE *out, struct job *job, const char *usage, int argc, char **argv)
{
    const char *problem = settings_parse(&job->settings, argc, argv);
    if (!problem && job->settings.help) {
        fprintf(out, "usage: asyncfill %s\n\n", usage);
        settings_print_flags(out);
        return REPORT_OK;
    }
    if (problem || (problem = check_settings(job))) {
        log_line("%s", pool_printable(problem));
        return REPORT_USAGE;
    }
    return load(job) ? deliver(out, job) : REPORT_FAILED;
}

static int run(FILE *out, size_t report_count, const char *usage, int argc, char **argv)
{
    struct job job = {.report_count = report_count};
    int result = run_job(out, &job, usage, argc, argv);
    pool_release();
    return result;
}

int report_command_to(FILE *out, int argc, char **argv)
{
    return run(out, 1,
               "report [options] FILES|DIR\n"
               "Ranks the call sites in the records by the time that could be recovered.",
               argc, argv);
}

int report_command(int argc, char **argv)
{
    return report_command_to(stdout, argc, argv);
}

int diff_command(int argc, char **argv)
{
    return run(stdout, 2,
               "diff [options] A B\n"
               "Compares two runs, each a record or a folder of them. The threshold is then the\n"
               "growth to let pass, and only a new race counts.",
               argc, argv);
}
