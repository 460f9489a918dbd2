/* A few threads that help one caller at a time with numbered pieces of work. They never call CUDA.
 * They start on first use, sleep when idle, and end after a second of that. */
#ifndef ASYNCFILL_REWRITE_WORKERS_H
#define ASYNCFILL_REWRITE_WORKERS_H

#include <stdbool.h>
#include <stdint.h>

typedef void piece_function(void *job, uint64_t piece);

/* Whether the calling thread may use more than one core. */
bool workers_can_help(void);

/* False if they are busy, or if none can be started. */
bool workers_take(piece_function *function, void *job);

/* The pieces before `end` may now be done. */
void workers_release(uint64_t end);

/* Does one of them on the calling thread. False if none is left to begin. */
bool workers_help(void);

/* Once every released piece is done. */
void workers_give_back(void);

#endif
