/* Looks at a program's file, without running it, for what would stop a preload. */
#ifndef ASYNCFILL_CLI_INSPECT_H
#define ASYNCFILL_CLI_INSPECT_H

/* Why the loader would not preload the library into it, as the end of a sentence that starts with
 * the program's name; or NULL. A script is judged by its interpreter. */
const char *inspect_obstacle(const char *path);

/* Says so on stderr if there is an obstacle. */
void inspect_warn(const char *program);

#endif
