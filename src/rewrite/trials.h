/* Whether a thread's calls are held. Nothing short of trying tells whether that gains, so it is
 * tried now and then, and goes on for as long as the thread makes its calls faster. */
#ifndef ASYNCFILL_REWRITE_TRIALS_H
#define ASYNCFILL_REWRITE_TRIALS_H

#include "track/process.h"

/* How many more of this thread's launches, memsets and small uploads go direct. */
extern THREAD_LOCAL unsigned trials_direct __attribute__((visibility("hidden")));

/* Counts one off, for a fast path. False if dispatch must have the call, and count it. */
static inline bool trials_count_off(void)
{
    return trials_direct && trials_direct--;
}

/* Counts one, and returns whether to hold it. */
bool trials_count(void);

/* The call that was to be held has been. */
void trials_note_held(bool began_run);

#endif
