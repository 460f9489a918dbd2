/* A lock for sections of tens of nanoseconds. It costs half of a mutex, which on every launch is a
 * measurable part of the launch. */
#ifndef ASYNCFILL_BASE_SPIN_H
#define ASYNCFILL_BASE_SPIN_H

#include <stdatomic.h>
#include <stdbool.h>

struct spin {
    atomic_bool held;
};

void spin_wait(struct spin *spin);

/* One pause in a loop that waits for another thread. Later rounds give up the core. */
void spin_back_off(unsigned round);

/* For a count of other threads that are about to be done with something. */
void spin_until_zero(const atomic_uint *count);

static inline void spin_lock(struct spin *spin)
{
    while (atomic_exchange_explicit(&spin->held, true, memory_order_acquire))
        spin_wait(spin);
}

static inline void spin_unlock(struct spin *spin)
{
    atomic_store_explicit(&spin->held, false, memory_order_release);
}

#endif
