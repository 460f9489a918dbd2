#include "track/exclusion.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/rules.h"
#include "track/in_flight.h"

#include <limits.h>

static struct exclusion *_Atomic open; /* written under the tracking lock */
static atomic_uint endings;
static unsigned sleepers;  /* since the last ending */
static atomic_uint waking; /* by that ending or an earlier one */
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
        while (endings == seen)
            futex_wait(&endings, seen, NULL);
        track_lock();
        waking--;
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
    in_flight_join();
    spin_until_zero(&waking); /* or a loop of copies would keep them out for ever */
    take_turn(stream);
    *exclusion = (struct exclusion){open, stream};
    open = exclusion;
    track_unlock();
    own = exclusion;
}

static bool may_be_ordered(const struct in_flight_slot *slot, const struct stream *stream)
{
    track_lock(); /* a destroyed stream's record may be being reused */
    bool is_ordered = are_ordered(slot->stream, stream);
    track_unlock();
    return is_ordered;
}

bool exclusion_drain(const struct exclusion *exclusion, uint64_t deadline)
{
    for (unsigned id = 0, last = in_flight_last_id; id <= last && id < IN_FLIGHT_SLOTS; id++) {
        const struct in_flight_slot *slot = &in_flight_slots[id];
        unsigned ours =
            id == self.id || (id == 0 && self.id >= IN_FLIGHT_SLOTS) ? self.in_flight : 0;
        for (unsigned round = 0;
             (uint32_t)slot->mark != ours && may_be_ordered(slot, exclusion->stream); round++) {
            if (clock_ns() > deadline)
                return false;
            spin_back_off(round);
        }
    }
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
    unsigned woken = sleepers;
    waking += woken;
    sleepers = 0;
    track_unlock();
    if (woken)
        futex_wake(&endings, INT_MAX);
}
