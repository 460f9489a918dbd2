#include "tune/trial.h"

#include "common/library_flags.h"
#include "run/preload.h"
#include "run/process.h"
#include "run/scratch.h"
#include "subcommands.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct trial_setup {
    const char *input;
    const char *outputs[STANDARD_OUTPUTS];
    const char *const *variables;
};

const char *trial_output_name(const struct workload *workload, size_t index)
{
    if (index < STANDARD_OUTPUTS)
        return index == 0 ? "stdout" : "stderr";
    return workload->files[index - STANDARD_OUTPUTS];
}

static const char *output_path(const struct workload *workload, size_t index)
{
    const char *name = trial_output_name(workload, index);
    return index < STANDARD_OUTPUTS ? scratch_path(name) : name;
}

void trial_keep_input(struct workload *workload, const char *path)
{
    workload->input = scratch_copy(path, "stdin");
}

static void prepare(const void *state)
{
    const struct trial_setup *launch = state;
    process_redirect(STDIN_FILENO, launch->input);
    process_redirect(STDOUT_FILENO, launch->outputs[0]);
    process_redirect(STDERR_FILENO, launch->outputs[1]);
    if (!launch->variables) {
        /* In case the library is preloaded by other means. */
        setenv(library_variable(OPTION_MODE), "off", 1);
        return;
    }
    preload_enable();
    setenv(library_variable(OPTION_LOG), "quiet", 1);
    for (const char *const *variable = launch->variables; *variable; variable++)
        putenv((char *)*variable);
}

static struct timespec last_change(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? status.st_ctim
                                                               : (struct timespec){0};
}

/* Few programs notice a failed write, and outputs that were all cut at the same byte would agree.
 * One that still has room to grow was not cut. */
static void check_room(const char *path)
{
    static const char block[BUFSIZ];
    sighandler_t before = signal(SIGXFSZ, SIG_IGN);
    int file = open(path, O_WRONLY | O_CLOEXEC);
    off_t end = lseek(file, 0, SEEK_END);
    errno = ENOSPC; /* for a short write */
    if (write(file, block, sizeof block) != sizeof block || ftruncate(file, end) != 0)
        FAIL(EXIT_TROUBLE, "cannot keep all of the program's output in %s: %s; set TMPDIR", path,
             strerror(errno));
    close(file);
    signal(SIGXFSZ, before);
}

/* Sets *unwritten to a named file that the run left alone: an earlier run's copy would otherwise
 * pass for its result. The files are the user's, so they are never removed. */
static struct process_result launch(const struct workload *workload, const char *const *variables,
                                    double most_seconds, const char **unwritten)
{
    struct timespec before[FILES_MAX];
    for (size_t i = 0; i < workload->file_count; i++)
        before[i] = last_change(workload->files[i]);
    if (workload->file_count)
        usleep(20000); /* file times move in ticks of up to 10 ms */
    struct trial_setup state = {workload->input ? workload->input : "/dev/null",
                                {output_path(workload, 0), output_path(workload, 1)},
                                variables};
    struct process_result result = process_run(&(struct process_options){
        workload->argv, prepare, &state, workload->timeout ? workload->timeout : most_seconds});
    if (result.interruption)
        process_die_by(result.interruption);
    for (size_t i = 0; i < STANDARD_OUTPUTS; i++)
        check_room(state.outputs[i]);
    for (size_t i = 0; i < workload->file_count; i++) {
        struct timespec after = last_change(workload->files[i]);
        if (!after.tv_sec ||
            (after.tv_sec == before[i].tv_sec && after.tv_nsec == before[i].tv_nsec))
            *unwritten = workload->files[i];
    }
    return result;
}

static _Noreturn void give_up(const char *reason)
{
    scratch_keep();
    FAIL(EXIT_FAILURE, "cannot tune: without the library, %s. Its output is in %s", reason,
         scratch_path(""));
}

void trial_reference(struct workload *workload, int index)
{
    const char *unwritten = NULL;
    struct process_result result = launch(workload, NULL, INFINITY, &unwritten);
    if (!WIFEXITED(result.status))
        give_up(pool_format("the program did not finish (%s)", process_describe(&result)));
    if (index > 0 && result.status != workload->status)
        give_up("the program's exit status changes from run to run");
    if (unwritten)
        give_up(pool_format("the program does not write %s", unwritten));
    workload->status = result.status;
    if (result.seconds > workload->slowest)
        workload->slowest = result.seconds;
    for (size_t i = 0; i < STANDARD_OUTPUTS + workload->file_count; i++)
        workload->references[i][index] =
            scratch_copy(output_path(workload, i), pool_format("bare-%d-%zu", index, i));
}

struct trial_result trial_run(struct workload *workload, const char *const *variables)
{
    const char *unwritten = NULL;
    struct process_result result =
        launch(workload, variables, 10 + 10 * workload->slowest, &unwritten);
    if (result.status != workload->status)
        return (struct trial_result){result.seconds, process_describe(&result)};
    if (unwritten)
        return (struct trial_result){result.seconds, pool_format("%s was not written", unwritten)};
    for (size_t i = 0; i < STANDARD_OUTPUTS + workload->file_count; i++) {
        struct comparison found =
            compare_files(workload->references[i], output_path(workload, i), workload->ignore);
        workload->varies[i] = found.partial;
        if (found.difference)
            return (struct trial_result){
                result.seconds,
                pool_format("%s differs %s", trial_output_name(workload, i), found.difference)};
    }
    return (struct trial_result){result.seconds, NULL};
}
