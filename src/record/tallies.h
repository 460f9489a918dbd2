/* Exact totals. An origin is an entry point and a stack; it has a tally for each way that its calls
 * turned out. Past the limits, calls are added to one tally for their kind. */
#ifndef ASYNCFILL_RECORD_TALLIES_H
#define ASYNCFILL_RECORD_TALLIES_H

#include "base/facts.h"
#include "base/hot.h"
#include "record/format.h"
#include "record/kernel_names.h"
#include "record/resources.h"

struct tally {
    uint64_t variant;
    uint32_t number;
    uint32_t acquired;                    /* as in its totals, but beside the variant */
    unsigned range_votes, obstacle_votes; /* see tallies_vote */
    struct record_tally *totals;
    struct tally *next;
};

/* What every call reads comes first. */
struct origin {
    _Alignas(CACHE_LINE) struct tally latest; /* its `next` leads to the others */
    uint32_t stack, entry_text;               /* numbers in the record */
    struct resource_call resource;
    unsigned guesses;          /* how many more times `delay` may stand in for the clock */
    uint64_t delay;            /* from the end of the call before it */
    bool is_awaited;           /* by another thread, whose Python frames the stack has */
    unsigned asked;            /* how often its obstacle could have been looked for */
    struct kernel_name kernel; /* of its latest event */

    /* The model's notes. */
    uint64_t function; /* the latest launched, as model_function gives it */
    uint64_t waits;    /* successful, real waits in a row */
    uint64_t unloaded; /* what the call takes with nothing to wait for; a large copy, for a MiB */

    /* For owners.c. */
    uint64_t live;
    struct origin *next_visible;
    bool is_listed;

    const char *entry;
    const uint64_t *frames;
    size_t depth;
    struct origin *next;
};

/* After store_open. */
bool tallies_start(void);

/* NULL only when no record is being written. */
struct origin *tallies_origin(const char *entry, const uint64_t *frames, size_t depth);

/* The totals of the origin's latest call, if this call belongs with it; otherwise NULL. */
struct record_tally *tallies_latest(const struct origin *origin, const struct facts *facts,
                                    uint32_t flags);

/* Adds a call to its tally. `acquired` is the stack that acquired what it releases, or 0. The
 * result stands until the origin's next call. */
struct tally *tallies_count(struct origin *origin, const struct facts *facts, uint32_t flags,
                            uint32_t acquired, uint64_t duration);

/* Boyer and Moore's vote: `winner` ends as the choice of most of the calls, if there is one. */
static inline void tallies_vote(uint32_t *winner, unsigned *votes, uint32_t choice)
{
    if (!*votes)
        *winner = choice;
    if (*winner != choice)
        --*votes;
    else if (*votes < UINT32_MAX)
        ++*votes;
}

/* The text of a reason's key. */
uint32_t tallies_reason(enum reason reason);

#endif
