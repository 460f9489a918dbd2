/* Submissions that the driver may have taken, and that are not yet counted as unfinished work.
 * Another thread can see such work start, by a query or by what it writes to the host.
 *
 * Whoever has seen that also sees the mark made before the driver's call, so neither side needs a
 * fence. The mark is cleared only once the work is counted. */
#ifndef ASYNCFILL_TRACK_IN_FLIGHT_H
#define ASYNCFILL_TRACK_IN_FLIGHT_H

#include "base/hot.h"
#include "track/context.h"
#include "track/exclusion.h"
#include "track/process.h"

/* Weights, so that one sum counts every kind. A carry errs on the safe side. */
enum in_flight {
    IN_FLIGHT_WORK = 1,
    IN_FLIGHT_UPLOAD = 1 << 8,  /* the addresses that it sends are noted only after its call */
    IN_FLIGHT_VISIBLE = 1 << 16 /* its effects may show before its call returns */
};

enum {
    IN_FLIGHT_SLOTS = 64
};

#pragma GCC visibility push(hidden)
/* By thread id. Threads past the last share slot 0, which counts for every context. */
extern struct in_flight_slot {
    /* The context's id, or 0 for any, above the weight. */
    _Alignas(CACHE_LINE) _Atomic uint64_t mark;
    const struct stream *_Atomic stream; /* or NULL for any */
} in_flight_slots[IN_FLIGHT_SLOTS];
extern atomic_uint in_flight_last_id;
#pragma GCC visibility pop

static inline void in_flight_set(uint32_t context, unsigned weight)
{
    if (self.id < IN_FLIGHT_SLOTS)
        atomic_store_explicit(&in_flight_slots[self.id].mark, (uint64_t)context << 32 | weight,
                              memory_order_release);
    else
        in_flight_slots[0].mark += (uint64_t)weight - self.in_flight;
    self.in_flight = weight;
}

/* Gives the thread its id. */
void in_flight_enrol(void);

/* Before the thread's first mark. */
static inline void in_flight_join(void)
{
    if (!self.id)
        in_flight_enrol();
}

/* Marks work for `stream`, and waits while that would come inside another thread's exclusion. */
static inline void in_flight_enter(uint32_t context, const struct stream *stream, unsigned weight)
{
    if (self.id < IN_FLIGHT_SLOTS)
        atomic_store_explicit(&in_flight_slots[self.id].stream, stream, memory_order_relaxed);
    in_flight_set(context, weight);
    if (process_has(PROCESS_EXCLUSIONS))
        exclusion_await(stream);
}

/* Before the driver is given work in `context` and `stream`. NULL stands for any. */
static inline void in_flight_begin(const struct context *context, const struct stream *stream,
                                   enum in_flight kind)
{
    in_flight_join();
    if (self.in_flight <= (unsigned)kind)
        in_flight_enter(context ? context->id : 0, stream, kind);
}

/* At the end of every hooked call. */
static inline void in_flight_end(void)
{
    if (self.in_flight)
        in_flight_set(0, 0);
}

/* At start-up. False if the ends of threads cannot be watched. */
bool in_flight_start(void);

/* The sum of the other threads' weights in `context`. */
unsigned in_flight_elsewhere(const struct context *context);

/* Whether no thread but this one has ever submitted. */
bool in_flight_has_one_thread(void);

#endif
