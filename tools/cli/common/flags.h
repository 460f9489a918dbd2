/* The flag parser of every subcommand. */
#ifndef ASYNCFILL_CLI_FLAGS_H
#define ASYNCFILL_CLI_FLAGS_H

#include "common/text.h"

#include <stdbool.h>

/* The value of a flag that is "1" if given bare, and "0" as --no-NAME. */
#define FLAG_SWITCH "[on|off]"

struct flag {
    const char *name;
    const char *value; /* its name in the help; NULL if the flag takes none */
    const char *help;
};

struct flag_set {
    const struct flag *flags; /* ends with a NULL name */
    /* Returns NULL, or what the flag takes, as in "--top takes ...". */
    const char *(*take)(void *state, size_t flag, const char *value);
    void *state;
    const char *heading; /* in the help; may be NULL */
};

enum operands {
    OPERANDS_FILES,   /* may be mixed with the flags */
    OPERANDS_PROGRAM, /* ends the flags; the words after it are its own */
    OPERANDS_OPTIONAL_PROGRAM
};

struct syntax {
    const char *usage;
    enum operands operands;
    struct flag_set sets[4]; /* ends with an empty one */
};

struct command_line {
    const char *problem; /* NULL if there is none */
    bool help;
    struct words operands; /* followed by a NULL */
};

/* Gives each flag to its set. argv[0] is the subcommand. */
struct command_line flags_read(const struct syntax *syntax, int argc, char **argv);

/* The same, but returns the operands, and exits on --help or a mistake. */
struct words flags_parse(const struct syntax *syntax, int argc, char **argv);

/* For `take`: reads a whole number. */
const char *flags_number(const char *text, unsigned least, unsigned most, unsigned *number);

#endif
