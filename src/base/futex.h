/* Sleeping on a word. Unlike a condition variable, it is no cancellation point and holds no state
 * that a fork could leave behind. Both functions keep errno. */
#ifndef ASYNCFILL_BASE_FUTEX_H
#define ASYNCFILL_BASE_FUTEX_H

#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Sleeps while the word is `seen`, or less. False if `limit`, which may be NULL, has run out. */
static inline bool futex_wait(atomic_uint *word, unsigned seen, const struct timespec *limit)
{
    int saved = errno;
    bool in_time =
        syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, limit) == 0 || errno != ETIMEDOUT;
    errno = saved;
    return in_time;
}

static inline void futex_wake(atomic_uint *word, int threads)
{
    int saved = errno;
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads);
    errno = saved;
}

#endif
