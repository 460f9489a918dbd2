/* The library's own threads. */
#ifndef ASYNCFILL_BASE_THREAD_H
#define ASYNCFILL_BASE_THREAD_H

#include <stdbool.h>
#include <stdint.h>

/* Starts a detached thread on the caller's cores. A fault in it reaches the program's handler, and
 * any other signal one of the program's threads. Keeps errno. */
bool thread_start(void *(*function)(void *), void *argument);

/* The caller's rights to pages with protection keys, which a new thread inherits. 0 if the machine
 * has no such keys. */
uint32_t thread_key_rights(void);

#endif
