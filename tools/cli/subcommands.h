/* Exit statuses, and the subcommands that run programs. argv[0] is the subcommand. */
#ifndef ASYNCFILL_CLI_SUBCOMMANDS_H
#define ASYNCFILL_CLI_SUBCOMMANDS_H

/* The last three are those of env(1), which programs seldom use themselves. */
enum {
    EXIT_USAGE = 2,
    EXIT_TROUBLE = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127
};

int run_command(int argc, char **argv);
int tune_command(int argc, char **argv);
int doctor_command(int argc, char **argv);

/* What doctor runs, in a process of its own, under the preload. */
int self_test_command(int argc, char **argv);

#endif
