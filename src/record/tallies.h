/* Exact totals. An origin is an entry point and a stack; it has a tally for each way that its calls
 * turned out. Past the limits, calls are added to one tally for their kind. */
#ifndef ASYNCFILL_RECORD_TALLIES_H
#define ASYNCFILL_RECORD_TALLIES_H

#include "base/facts.h"
#include "record/format.h"

struct tally {
    uint64_t variant;
    uint32_t number;
    struct record_tally *totals;
    struct tally *next;
};

struct origin {
    const char *entry;
    const uint64_t *frames;
    size_t depth;
    uint32_t stack, entry_text; /* numbers in the record */
    struct tally *tallies;      /* the latest used comes first */
    struct origin *next;

    uint64_t delay;   /* from the end of the call before it */
    unsigned guesses; /* how many more times that may stand in for the clock */

    /* The model's notes. */
    uint64_t unloaded; /* what the call takes when it has nothing to wait for */
    uint64_t waits;    /* successful, real waits in a row */
    uint64_t frees;    /* how many frees the process had made at its last allocation */
    uint64_t function; /* the latest launched, as model_function gives it */
};

/* After store_open. */
bool tallies_start(void);

/* NULL only when no record is being written. */
struct origin *tallies_origin(const char *entry, const uint64_t *frames, size_t depth);

/* The totals of the origin's latest call, if this call belongs with it; otherwise NULL. */
struct record_tally *tallies_latest(const struct origin *origin, const struct facts *facts,
                                    uint32_t flags);

/* Adds a call to its tally. */
const struct tally *tallies_count(struct origin *origin, const struct facts *facts, uint32_t flags,
                                  uint64_t duration);

#endif
