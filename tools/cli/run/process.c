#include "run/process.h"

#include "base/clock.h"
#include "common/text.h"
#include "run/scratch.h"
#include "subcommands.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* All but job control, which must stop this command along with the child. */
static sigset_t signals_to_take(void)
{
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGTSTP);
    sigdelset(&set, SIGTTIN);
    sigdelset(&set, SIGTTOU);
    return set;
}

static _Noreturn void become_program(const struct process_options *process, int error_pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* the one signal that cannot be passed on */
    if (process->most_seconds > 0)
        setpgid(0, 0);
    if (process->prepare)
        process->prepare(process->state);
    execvp(process->argv[0], process->argv);
    int error = errno;
    _exit(write(error_pipe, &error, sizeof error) < 0 ? EXIT_TROUBLE : EXIT_CANNOT_RUN);
}

static pid_t start(const struct process_options *process, const sigset_t *mask,
                   sighandler_t on_child)
{
    int ends[2];
    fflush(NULL);
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        FAIL(EXIT_TROUBLE, "cannot start a process: %s", strerror(errno));
    if (pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, NULL);
        become_program(process, ends[1]);
    }
    close(ends[1]);
    int error = 0;
    if (read(ends[0], &error, sizeof error) == sizeof error)
        FAIL(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
             process->argv[0], strerror(error));
    close(ends[0]);
    return pid;
}

/* The terminal signals a whole process group, so a child in ours has had its own already. A
 * hang-up goes to the session's leader alone, and an inherited alarm to this process alone. */
static bool group_got_it(const siginfo_t *info)
{
    if (info->si_code != SI_KERNEL || info->si_signo == SIGALRM)
        return false;
    return info->si_signo != SIGHUP || getsid(0) != getpid();
}

static bool asks_to_stop(int number)
{
    if (number != SIGINT && number != SIGTERM && number != SIGHUP && number != SIGQUIT)
        return false;
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

static struct process_result supervise(const struct process_options *process, pid_t pid,
                                       const sigset_t *taken)
{
    struct process_result result = {0};
    bool own_group = process->most_seconds > 0;
    uint64_t began = clock_ns();
    while (waitpid(pid, &result.status, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigtimedwait(taken, &info, &(struct timespec){.tv_nsec = 250000000});
        if (number > 0 && number != SIGCHLD && (own_group || !group_got_it(&info)))
            kill(own_group ? -pid : pid, number);
        if (asks_to_stop(number))
            result.interruption = number;
        if (own_group && (double)(clock_ns() - began) / 1e9 > process->most_seconds) {
            result.timed_out = true;
            kill(-pid, SIGKILL);
        }
    }
    result.seconds = (double)(clock_ns() - began) / 1e9;
    return result;
}

struct process_result process_run(const struct process_options *process)
{
    sigset_t taken = signals_to_take();
    sigset_t before;
    sigprocmask(SIG_BLOCK, &taken, &before);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, the status would be lost */
    struct process_result result = supervise(process, start(process, &before, on_child), &taken);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}

void process_redirect(int descriptor, const char *path)
{
    int file = open(path, descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC,
                    S_IRUSR | S_IWUSR);
    if (file < 0 || dup2(file, descriptor) < 0) {
        log_line("cannot open %s: %s", path, strerror(errno));
        _exit(EXIT_TROUBLE);
    }
    if (file != descriptor)
        close(file);
}

const char *process_describe(const struct process_result *result)
{
    if (result->timed_out)
        return "timed out";
    if (WIFSIGNALED(result->status))
        return pool_format("%s", strsignal(WTERMSIG(result->status)));
    return pool_format("exit status %d", WEXITSTATUS(result->status));
}

void process_die_by(int signal_number)
{
    fflush(NULL);
    scratch_remove();
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* or ours would replace the program's */
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}
