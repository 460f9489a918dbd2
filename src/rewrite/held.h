/* The run of launches that the driver does not have yet. There is one in the process, and it is in
 * one stream. All calls but held_expire come under the hold's lock. */
#ifndef ASYNCFILL_REWRITE_HELD_H
#define ASYNCFILL_REWRITE_HELD_H

#include "rewrite/node.h"
#include "track/context.h"

/* NULL if nothing is held. */
const struct stream *held_stream(void);

/* Readies a run in the stream, unless there is one. False if none could be submitted in time. */
bool held_open(const struct stream *stream, uint64_t now);

/* Where the next launch is written, and adds it to the run. */
struct node *held_next(void);
void held_add(uint64_t now);

/* These add a launch of our own kernels. A planned one has its job in held_next's arguments. Bytes
 * join the latest ones if they follow them. */
void held_add_planned(struct fill_launch launch, uint64_t now);
void held_add_fill(const struct fill_module *module, const struct fill_shape *line, uint64_t now);
void held_add_bytes(const struct fill_module *module, CUdeviceptr dst, const void *source,
                    size_t size, uint64_t now);

/* The debt now covers all that is held, so its marker belongs before whatever comes next. */
void held_note_debt(void);

/* Submits the front of the run, if there is enough of it or it has waited long. */
void held_advance(uint64_t now);

/* Submits everything, and returns whether there was anything. `cause` is as in order/hold.h. */
bool held_submit(unsigned cause);

/* The same, if the deadline has come. */
void held_expire(void);

#endif
