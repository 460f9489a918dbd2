#include "track/exclusion.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/rules.h"
#include "track/in_flight.h"

#include <limits.h>

enum {
    UNKNOWN_WORK_NS = 500000 /* how long a call of no known stream is given to return */
};

static struct exclusion *_Atomic open; /* written under the tracking lock */
static atomic_uint endings, sleepers;
static THREAD_LOCAL const struct exclusion *own;

/* Of the work of two threads, each of which has a per-thread stream of its own. */
static bool are_ordered(const struct stream *a, const struct stream *b)
{
    if (!stream_is_known(a) || !stream_is_known(b))
        return true;
    if (a == b)
        return a->kind != STREAM_PER_THREAD;
    return a->context == b->context && stream_is_blocking(a) && stream_is_blocking(b) &&
           (a->kind == STREAM_LEGACY || b->kind == STREAM_LEGACY);
}

static bool is_excluded(const struct stream *stream)
{
    const struct exclusion *at = open;
    while (at && !are_ordered(at->stream, stream))
        at = at->next;
    return at && rule(STAGED_WHOLE);
}

/* Returns with the tracking lock held. */
static void take_turn(const struct stream *stream)
{
    uint64_t mark = self.id < IN_FLIGHT_SLOTS ? in_flight_slots[self.id].mark : 0;
    unsigned weight = self.in_flight;
    track_lock();
    while (is_excluded(stream)) {
        unsigned seen = endings;
        sleepers++;
        in_flight_end();
        track_unlock();
        futex_wait(&endings, seen, NULL);
        track_lock();
        sleepers--;
        if (weight)
            in_flight_set((uint32_t)(mark >> 32), weight);
    }
}

void exclusion_announce(void)
{
    process_note(PROCESS_EXCLUSIONS);
}

void exclusion_await(const struct stream *stream)
{
    /* A full barrier: either this thread sees the exclusion, or its holder sees the mark. */
    in_flight_slots[self.id < IN_FLIGHT_SLOTS ? self.id : 0].mark += 0;
    if (!open || own)
        return;
    take_turn(stream);
    track_unlock();
}

void exclusion_begin(struct exclusion *exclusion, const struct stream *stream)
{
    take_turn(stream);
    *exclusion = (struct exclusion){open, stream};
    open = exclusion;
    track_unlock();
    own = exclusion;
}

/* Work that is known to be ordered with ours may have come first, so waiting for it adds nothing.
 */
static bool drain(unsigned id, const struct stream *stream)
{
    const struct in_flight_slot *slot = &in_flight_slots[id];
    unsigned ours = id == 0 && self.id >= IN_FLIGHT_SLOTS ? self.in_flight : 0;
    uint64_t start = clock_ns();
    for (unsigned round = 0; (uint32_t)slot->mark != ours; round++) {
        const struct stream *theirs = slot->stream;
        track_lock(); /* a destroyed stream's record may be being reused */
        bool is_known = stream_is_known(theirs);
        bool is_ordered = are_ordered(stream, theirs);
        track_unlock();
        if (!is_ordered)
            return true;
        if (!is_known && clock_ns() - start > UNKNOWN_WORK_NS)
            return false;
        spin_back_off(round);
    }
    return true;
}

bool exclusion_drain(const struct exclusion *exclusion)
{
    for (unsigned id = 0, last = in_flight_last_id; id <= last && id < IN_FLIGHT_SLOTS; id++)
        if (id != self.id && rule(STAGED_WHOLE) && !drain(id, exclusion->stream))
            return false;
    return true;
}

void exclusion_end(struct exclusion *exclusion)
{
    own = NULL;
    track_lock();
    struct exclusion *before = open;
    if (before == exclusion) {
        open = exclusion->next;
    } else {
        while (before->next != exclusion)
            before = before->next;
        before->next = exclusion->next;
    }
    endings++;
    track_unlock();
    if (sleepers)
        futex_wake(&endings, INT_MAX);
}
