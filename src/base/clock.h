#ifndef ASYNCFILL_BASE_CLOCK_H
#define ASYNCFILL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_ns(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* Good to a few milliseconds, and nearly free. */
static inline uint64_t clock_coarse_ns(void)
{
    return clock_read(CLOCK_MONOTONIC_COARSE);
}

/* The processor's own counter: a third of the cost, at a rate that has to be measured. */
static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

#endif
