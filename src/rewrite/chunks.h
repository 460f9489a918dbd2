/* Cuts a copy between host and device into chunks that the driver can take one call each for, and
 * moves their bytes between the program's memory and packed staging. */
#ifndef ASYNCFILL_REWRITE_CHUNKS_H
#define ASYNCFILL_REWRITE_CHUNKS_H

#include "track/call.h"

struct chunks {
    struct side {
        uint64_t address, pitch, slice_pitch;
    } host, device;
    uint64_t width, height, depth;
    bool is_upload;
    /* A chunk is part of a row, some rows of a slice, or some slices: `step` bytes of a `group`. */
    uint64_t group, step, per_group;
    uint64_t count;
};

/* Bytes of the copy, counted as if it had no gaps. */
struct chunk {
    uint64_t offset, bytes;
};

/* For a regular copy, with at most `most` bytes in each. */
struct chunks chunks_plan(const struct copy *copy, bool is_upload, uint64_t most);

struct chunk chunks_at(const struct chunks *chunks, uint64_t index);

/* Has the driver move a whole chunk between `staging` and the device. */
CUresult chunks_submit(const struct chunks *chunks, struct chunk chunk, unsigned char *staging,
                       CUstream stream);

/* Moves any part of one between `staging` and the host. */
void chunks_move(const struct chunks *chunks, struct chunk part, unsigned char *staging);

#endif
