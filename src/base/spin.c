#include "base/spin.h"

#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    SPINS = 2000,
    YIELDS = 50
};

/* A holder that was preempted needs the core, and if its priority is lower only a sleep gives it.
 * The sleep is a raw system call, which is no cancellation point. */
void spin_back_off(unsigned round)
{
    if (round > SPINS + YIELDS)
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
    else if (round > SPINS)
        sched_yield();
}

void spin_wait(struct spin *spin)
{
    for (unsigned round = 0; atomic_load_explicit(&spin->held, memory_order_relaxed); round++)
        spin_back_off(round);
}

void spin_until_zero(const atomic_uint *count)
{
    for (unsigned round = 0; *count; round++)
        spin_back_off(round);
}
