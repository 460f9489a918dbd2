/* Finding the library and getting it into a program. */
#ifndef ASYNCFILL_CLI_PRELOAD_H
#define ASYNCFILL_CLI_PRELOAD_H

/* This command's own file. */
const char *preload_command_path(void);

/* The library that was installed with the command. Exits if it is missing or cannot be named. */
const char *preload_library(void);

/* The NAME=value strings that add the library to what is already preloaded; NULL ends them. */
const char *const *preload_variables(void);

void preload_enable(void);

/* Resolves the patterns that ASYNCFILL_EXCLUDE names for `program`, and points it at the result.
 * Does nothing unless --exclude was given, since the variable itself names a resolved file. */
void preload_resolve_exclusions(const char *program);

#endif
