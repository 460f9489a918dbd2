/* Running one child to its end. */
#ifndef ASYNCFILL_CLI_PROCESS_H
#define ASYNCFILL_CLI_PROCESS_H

#include <stdbool.h>

struct process_options {
    char *const *argv;
    void (*prepare)(const void *state); /* runs in the child, before the program; may be NULL */
    const void *state;
    /* If not 0, the child gets a process group of its own, which is killed after this long. */
    double most_seconds;
};

struct process_result {
    int status; /* as from waitpid */
    bool timed_out;
    int interruption; /* a signal that asked this command to stop meanwhile, or 0 */
    double seconds;
};

/* Signals that reach this command are passed on. Exits if the program cannot be started. */
struct process_result process_run(const struct process_options *process);

/* For `prepare`: opens `path` as the descriptor, for reading if that is stdin. */
void process_redirect(int descriptor, const char *path);

/* "exit status 3", "Segmentation fault" or "timed out". */
const char *process_describe(const struct process_result *result);

/* Ends this command by a signal, so that its parent sees what it would have seen without it. */
_Noreturn void process_die_by(int signal_number);

#endif
