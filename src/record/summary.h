/* What goes to stderr: a line per blocking call, and the totals at exit. */
#ifndef ASYNCFILL_RECORD_SUMMARY_H
#define ASYNCFILL_RECORD_SUMMARY_H

#include "record/facts.h"

/* With `in_ticks`, the start and end of every call are readings of clock_ticks(). */
void summary_start(bool in_ticks);

/* Times are left out for a simulated device. */
void summary_note_device(const char *name);

void summary_count(const struct facts *facts);

/* For a call that cannot block. */
void summary_count_untimed(enum kind kind, enum reason reason);

/* What a bolder mode would have done with one call. */
enum gain {
    GAIN_WAITS,    /* safe would have skipped its wait */
    GAIN_VISIBLE,  /* overlap would, though there is pinned or managed memory */
    GAIN_BARRIERS, /* overlap would have run its kernel beside another stream's */
    GAIN_SHARING,  /* force would, though the two share an allocation */
    GAIN_COUNT
};
void summary_note_gain(enum gain gain);

void summary_print(void);

#endif
