/* A private temporary folder, made on first use and removed at exit. */
#ifndef ASYNCFILL_CLI_SCRATCH_H
#define ASYNCFILL_CLI_SCRATCH_H

/* The absolute path of `name` in the folder. */
const char *scratch_path(const char *name);

/* Copies a file, or what a pipe gives, to scratch_path(name). Exits if it cannot. */
const char *scratch_copy(const char *path, const char *name);

void scratch_keep(void);

/* For an exit that runs no handlers. */
void scratch_remove(void);

#endif
