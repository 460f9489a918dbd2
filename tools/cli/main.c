#include "common/text.h"
#include "report/commands.h"
#include "subcommands.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int, char **);
    const char *help; /* NULL keeps it out of the list */
} commands[] = {
    {"run", run_command, "run a program under the library, then report on it"},
    {"report", report_command, "rank the call sites in records by recoverable time"},
    {"diff", diff_command, "compare the records of two runs"},
    {"tune", tune_command, "find the fastest settings that keep a program's output"},
    {"doctor", doctor_command, "check the driver, the library, the settings and a program"},
    {"exclude", exclude_command, "turn patterns into a file for ASYNCFILL_EXCLUDE"},
    {"self-test", self_test_command, NULL},
};

static void print_usage(FILE *out)
{
    fputs("usage: asyncfill COMMAND [options]\n"
          "Removes and reports hidden synchronisation in CUDA programs.\n\n",
          out);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (commands[i].help)
            fprintf(out, "  %-9s%s\n", commands[i].name, commands[i].help);
    fputs("\nStart with `asyncfill run -- ./app`. Each command has its own --help.\n", out);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        print_usage(stdout);
        return text_finish(EXIT_SUCCESS);
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("asyncfill " COMMAND_VERSION);
        return text_finish(EXIT_SUCCESS);
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return text_finish(commands[i].run(argc - 1, argv + 1));
    FAIL(EXIT_USAGE, "'%s' is not a command; see `asyncfill --help`", argv[1]);
}
