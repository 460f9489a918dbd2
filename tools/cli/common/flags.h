/* Command-line flags: a subcommand's own, and one for each row of the option table. */
#ifndef ASYNCFILL_CLI_FLAGS_H
#define ASYNCFILL_CLI_FLAGS_H

#include "base/options.h"

struct flag {
    const char *name;
    const char *value; /* its name in the help; NULL if the flag takes none */
    const char *help;
};

struct syntax {
    const char *usage;
    const struct flag *flags; /* ends with a NULL name */
    void (*take)(void *state, size_t flag, const char *value);
};

/* Gives the subcommand's flags to `take`, puts the library's into the environment and loads
 * option_values from there. Returns the arguments that follow. Exits on --help or a mistake. */
char **flags_parse(const struct syntax *syntax, void *state, int argc, char **argv);

/* The same, where a program must follow. */
char **flags_parse_program(const struct syntax *syntax, void *state, int argc, char **argv);

/* The value of a flag that takes a whole number. Exits if it is out of range. */
unsigned flags_number(const char *flag, const char *text, unsigned least, unsigned most);

/* "ASYNCFILL_COPY_MAX" for OPTION_COPY_MAX. */
const char *flags_variable(enum option_id id);

#endif
