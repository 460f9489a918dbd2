/* The driver leaves the processor's caches and TLB cold. So the code and the data that every
 * launch, copy or wait needs are each placed together. */
#ifndef ASYNCFILL_BASE_HOT_H
#define ASYNCFILL_BASE_HOT_H

#include <stddef.h>

#define HOT __attribute__((hot))
#define HOT_DATA __attribute__((section(".data.hot")))

enum {
    CACHE_LINE = 64
};

/* Into the second-level cache, for a use that is microseconds away. `start` may be NULL. */
static inline void prefetch(const void *start, size_t size)
{
    for (size_t at = 0; start && at < size; at += CACHE_LINE)
        __builtin_prefetch((const char *)start + at, 0, 2);
}

#endif
