/* A slot ties a stub to a row and a driver function, and aims the stub: at that function, at a fast
 * path, or at dispatch.
 *
 * Once rewriting has stopped for good and nothing of ours is left to make good, the library
 * retires: every stub is aimed at the driver, unless the summary counts its calls or its handler
 * `needs` them. */
#ifndef ASYNCFILL_HOOK_SLOTS_H
#define ASYNCFILL_HOOK_SLOTS_H

#include "hook/entries.h"

struct slot {
    const struct entry *_Atomic entry; /* threads that bind one stub at once each set it */
    void *_Atomic target;              /* of an exported stub, NULL until its first call */
};

extern struct slot slots[] __attribute__((visibility("hidden")));

/* At the first call of an exported stub. Returns its target, or NULL if there is none. */
void *slot_bind(unsigned index);

/* What to hand the program in place of `target`. With no `entry`, it is an unknown function. */
void *slot_wrap(const struct entry *entry, void *target);

/* After every dispatched call, which may have changed what matters. */
void slots_update(struct call *call);

/* The program is about to use the fill API, so calls are followed again if they were not. */
void slots_note_api(void);

/* In the child of a fork. */
void slots_forked(void);

bool is_our_stub(const void *address);

#endif
