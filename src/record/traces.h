/* Finds the stack that a call came from, mostly without walking it. */
#ifndef ASYNCFILL_RECORD_TRACES_H
#define ASYNCFILL_RECORD_TRACES_H

#include "record/tallies.h"

struct whence {
    struct origin *origin; /* NULL when no record is being written */
    uint32_t excluded;
};

bool traces_start(void);
struct whence traces_find(const struct facts *facts);

/* Fetches what the thread's next few calls will probably need. It does so only under an
 * interpreter, where a call site's data has left the processor's caches before the site comes round
 * again. */
void traces_prefetch(void);

#endif
