/* Finding programs as the shell does. */
#ifndef ASYNCFILL_CLI_PATH_H
#define ASYNCFILL_CLI_PATH_H

#include <stdbool.h>

bool path_is_program(const char *path);

/* The file that execvp would run, or NULL. */
const char *path_find_program(const char *program);

#endif
