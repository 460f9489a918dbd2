/* One call that reaches the driver as several pieces of work must still be one to other threads: a
 * kernel sees all of an upload or none. So their work that is ordered with its stream waits outside
 * the driver, and for a bounded time: no exclusion lasts through a wait for the program's work. */
#ifndef ASYNCFILL_TRACK_EXCLUSION_H
#define ASYNCFILL_TRACK_EXCLUSION_H

#include "track/context.h"

struct exclusion {
    struct exclusion *next;
    const struct stream *stream;
};

/* Well before the first exclusion. Until then a submission needs no fence after its mark. */
void exclusion_announce(void);

/* Waits for its turn. */
void exclusion_begin(struct exclusion *exclusion, const struct stream *stream);

/* Waits for the submissions that had begun before that. False if one outlasts the deadline,
 * which is by clock_ns(). */
bool exclusion_drain(const struct exclusion *exclusion, uint64_t deadline);

void exclusion_end(struct exclusion *exclusion);

/* Waits while another thread's exclusion covers `stream`, or with NULL, any stream. The thread's
 * own mark is lifted meanwhile. */
void exclusion_await(const struct stream *stream);

#endif
