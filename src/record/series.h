/* A capped list of events, ranges or activity. The latest elements are in a mapped item, which is
 * copied to the end of the file whenever it fills, so the list's length costs no memory. */
#ifndef ASYNCFILL_RECORD_SERIES_H
#define ASYNCFILL_RECORD_SERIES_H

#include "base/hot.h"
#include "record/format.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

enum {
    SERIES_BUFFERED = 2048,
    SERIES_AHEAD = 3
};

struct series_writer {
    struct record_events *head; /* of the mapped item; NULL until it is started */
    uint64_t most;
    enum item_type type;
};

/* Adds the mapped item, for at most `most` elements of `size` bytes in all. */
bool series_start(struct series_writer *series, enum item_type type, size_t size, uint64_t most);

/* For series_add. */
bool series_flush(struct series_writer *series);

static inline uint64_t series_count(const struct series_writer *series)
{
    return series->head->first + series->head->count;
}

/* Whether the element at `position` has not been written out, and so may still be changed. */
static inline bool series_holds(const struct series_writer *series, uint64_t position)
{
    return position > series->head->first;
}

static inline void *series_at(const struct series_writer *series, uint64_t position, size_t size)
{
    return (char *)(series->head + 1) + (position - series->head->first - 1) * size;
}

/* Returns the element's position, from 1; or 0 if there was no room. */
static inline uint64_t series_add(struct series_writer *series, const void *element, size_t size)
{
    uint64_t position = series_count(series) + 1;
    if (position > series->most ||
        (series->head->count == SERIES_BUFFERED && !series_flush(series)))
        return 0;
    memcpy(series_at(series, position, size), element, size);
    /* Or the next lock would wait for a store to memory that is a whole buffer old. */
    if (series->head->count + SERIES_AHEAD < SERIES_BUFFERED)
        prefetch(series_at(series, position + SERIES_AHEAD, size), size);
    atomic_signal_fence(memory_order_release);
    series->head->count++;
    return position;
}

#endif
