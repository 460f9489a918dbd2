/* What the public API needs from the library that it is linked into. The fill-only library and the
 * preloaded one each define these. */
#ifndef ASYNCFILL_FILL_HOST_H
#define ASYNCFILL_FILL_HOST_H

#include "fill/fill.h"

struct fill_span {
    CUdeviceptr begin, end;
};

/* Opens the driver and binds `driver`, once. Returns NULL, or a sentence on why it cannot. */
const char *fill_host_open_driver(void);

/* Runs submit(job, stream), which writes the values of `shapes` to `spans` in the current context,
 * as the program's work. */
CUresult fill_host_submit(CUstream stream, const struct fill_shape *shapes,
                          const struct fill_span *spans, size_t count,
                          CUresult (*submit)(void *job, CUstream stream), void *job);

/* The calling thread's current stream; NULL is the legacy default stream. */
CUstream fill_host_current_stream(void);
void fill_host_set_current_stream(CUstream stream);

#endif
