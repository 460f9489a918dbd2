/* The table of entry points, and the slots that tie a stub to a row and a driver function. */
#ifndef ASYNCFILL_HOOK_ENTRIES_H
#define ASYNCFILL_HOOK_ENTRIES_H

#include "track/call.h"

enum stream_source {
    NO_STREAM = -1,
    DEFAULT_STREAM = -2, /* the blocking form of a copy or memset */
    CONFIG_STREAM = -3,  /* in the CUlaunchConfig of the first argument */
    ANY_STREAM = -4,     /* it may submit to streams that are not among its arguments */
};

/* What a call brings about besides what its handler sees to. */
enum effect {
    HIDES_USES = 1 << 0, /* it gives kernels device memory that is not in the books */
    SENDS_ANY = 1 << 1,  /* it may send any address to the device */
    USES_POOLS = 1 << 2, /* it allocates or frees in stream order */
    POINTS_ANY = 1 << 3, /* it takes addresses inside a structure that is not read */
    FIRST_POINTER = 1 << 8,
    ANY_EFFECT = HIDES_USES | SENDS_ANY | USES_POOLS | POINTS_ANY
};

/* The argument at this position is an address that its handler does not look up. */
#define POINTER(position) (FIRST_POINTER << (position))

struct entry {
    const char *name;
    CUresult (*handle)(struct call *call); /* NULL for a getter */
    enum kind kind;
    bool per_thread; /* a null stream means the per-thread one */
    int stream;
    unsigned effects;
};

enum express {
    EXPRESS_NONE,
    EXPRESS_HARMLESS,
    EXPRESS_LAUNCH,
    EXPRESS_LAUNCH_EX,
    EXPRESS_EVENT,
    EXPRESS_MEMSET
};

struct slot {
    enum express express;
    const struct entry *entry;
    void *_Atomic target; /* of an exported stub, NULL until its first call */
};

#pragma GCC visibility push(hidden)
extern const struct entry entries[];
extern const size_t entry_count;
extern struct slot slots[];
#pragma GCC visibility pop

/* Takes the driver's address for each row, NULL where it has none. Once, before the rest. */
void entries_bind(void *const *addresses);

/* These return NULL for what the table does not list. */
const struct entry *entry_by_name(const char *name);
const struct entry *entry_by_address(const void *address);
void *entry_address(const struct entry *entry);

/* What to hand the program in place of `target`. With no `entry`, it is an unknown function. */
void *entry_wrap(const struct entry *entry, void *target);

bool is_our_stub(const void *address);

#endif
