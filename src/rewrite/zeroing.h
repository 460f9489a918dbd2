/* Zeroes kept blocks in a stream of its own, beside the program's next work. Fresh allocations are
 * zero in practice, and old programs lean on it.
 *
 * A memset may need a multiprocessor, and a later kernel may hold them all until the host acts. So
 * nothing waits for a zeroing without limit, except where the program's call waits for all work. */
#ifndef ASYNCFILL_REWRITE_ZEROING_H
#define ASYNCFILL_REWRITE_ZEROING_H

#include "rewrite/blocks.h"
#include "track/work.h"

struct zeroing {
    size_t blocks; /* of our kernel */
    _Atomic CUstream stream;
    _Atomic uint64_t begun; /* they are numbered from 1, once the driver has them */
    _Atomic uint64_t ended; /* those up to this one have, or are behind the debt */

    /* Used only under a claimed debt. */
    CUevent last_use, recorded;
    uint64_t recorded_after; /* the zeroing that `recorded` follows */
};

void zeroing_start(struct zeroing *zeroing, CUdevice device);

/* For a block whose users have all ended. Gives it its number. */
bool zeroing_begin(struct zeroing *zeroing, struct block *block);

/* For one whose users are ahead of the legacy stream's end, under a claimed debt. The earlier such
 * zeroings become part of that debt: pass `*owed` to zeroing_note_ended once it is committed. */
bool zeroing_begin_on_debt(struct zeroing *zeroing, struct context *context, struct block *block,
                           const struct pending_work *pending, uint64_t *owed);

void zeroing_note_ended(struct zeroing *zeroing, uint64_t number);

/* Asks the driver, for up to `patience_ns`, whether all have ended. */
void zeroing_poll(struct zeroing *zeroing, uint64_t patience_ns);

#endif
