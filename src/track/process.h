/* What is known of the whole process and of the calling thread. Only src/track writes `process`. */
#ifndef ASYNCFILL_TRACK_PROCESS_H
#define ASYNCFILL_TRACK_PROCESS_H

#include "base/hot.h"
#include "base/spin.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Once set, a flag stays set: nothing tells us when its cause has gone. */
enum process_flag {
    PROCESS_BYPASSED = 1 << 0,       /* some calls may reach the driver unseen */
    PROCESS_SHARED = 1 << 1,         /* someone outside a context can see its memory */
    PROCESS_PRINTF_SIZED = 1 << 2,   /* the program relies on device printf */
    PROCESS_EXITING = 1 << 3,        /* nobody is left to pay a debt */
    PROCESS_FORKED = 1 << 4,         /* the child of a process that had a context */
    PROCESS_ALWAYS_REACHED = 1 << 5, /* any kernel may reach memory that the host sees */
    PROCESS_HOST_POINTERS = 1 << 6,  /* the device was given an address of ordinary host memory */
    PROCESS_HIDDEN_USES = 1 << 7,    /* any kernel may reach more than its arguments show */
    PROCESS_POOLS = 1 << 8,          /* the program allocates or frees in stream order */
    PROCESS_FREE_MEMORY_ASKED = 1 << 9,
    PROCESS_PEERS = 1 << 10,              /* any context may reach another's device memory */
    PROCESS_DEPENDENT_LAUNCHES = 1 << 11, /* its kernels may start before their predecessors end */
    PROCESS_DEVICE_READS_HOST = 1 << 12,  /* HMM or ATS */
    PROCESS_DEBTS = 1 << 13,              /* a wait has been skipped */
    PROCESS_HOLDS = 1 << 14,              /* a rewrite has held something back from the driver */
    PROCESS_ROUTED = 1 << 15,             /* a barrier may have been dropped */
    PROCESS_PADDED = 1 << 16,             /* an allocation may have been padded */
    PROCESS_MANY_CONTEXTS = 1 << 17,      /* there may be more than one device's primary context */
    PROCESS_USES_API = 1 << 18,           /* so it may ask for a thread's current stream */
    PROCESS_RETIRED = 1 << 19,            /* most calls are no longer tracked; see hook/slots.h */
    PROCESS_OPEN_BOXES = 1 << 20,         /* memsets may be served with no driver call */
    PROCESS_ROUNDED = 1 << 21,            /* an allocation may have been given a larger block */
    PROCESS_EXCLUSIONS = 1 << 22,         /* a thread may have a stream to itself */
    PROCESS_CAPTURED = 1 << 23,           /* the program captures graphs */
    PROCESS_BATCHES = 1 << 24,            /* a thread wants to hold work */
    PROCESS_BATCHES_SEEN = 1 << 25,       /* and the stubs are aimed for that */
    PROCESS_UNBATCHABLE = 1 << 26,        /* a launch may depend on more than its own call */

    /* Memory and modules may end, and work may be submitted, without our knowledge. */
    PROCESS_CALLS_UNSEEN = PROCESS_BYPASSED | PROCESS_RETIRED
};

struct process {
    _Atomic uint64_t generation;   /* see process_invalidate */
    atomic_uint handle_generation; /* a stream or context found in an earlier one may be gone */
    atomic_uint flags;
    atomic_uint captures; /* open now */
};

struct thread {
    uint32_t id;         /* 0 until it first submits */
    unsigned in_flight;  /* see in_flight.h */
    unsigned depth;      /* nonzero inside a hook */
    void *last_stream;   /* the blocking stream that it last submitted to */
    void *chosen_stream; /* the one set through the API, which goes first */
    bool has_caught_up;  /* see thread_catch_up */
};

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)
extern struct process process;
extern THREAD_LOCAL struct thread self;
extern struct spin track_spin;
#pragma GCC visibility pop

/* Guards all of src/track. Never held across a driver call, and taken after any other lock. */
static inline void track_lock(void)
{
    spin_lock(&track_spin);
}

static inline void track_unlock(void)
{
    spin_unlock(&track_spin);
}

/* Whether any of the flags is set. */
static inline bool process_has(unsigned flags)
{
    return (process.flags & flags) != 0;
}

static inline void process_note(unsigned flags)
{
    if (flags & ~process.flags)
        process.flags |= flags;
}

/* Begins a new generation. Within one, work that repeats what is already tracked need not be
 * tracked again; see hook/memo.h. */
static inline void process_invalidate(void)
{
    process.generation++;
}

/* The same, when a stream or context ends or a context appears. */
static inline void process_invalidate_handles(void)
{
    process.handle_generation++;
    process_invalidate();
}

static inline void process_count_captures(int change)
{
    process_note(PROCESS_CAPTURED);
    process.captures += (unsigned)change;
}

/* Before `last_stream` is read or set. Nobody followed it between the library's retiring and the
 * program's first use of the API, so it is then the legacy stream, which is in order with any. */
static inline void thread_catch_up(void)
{
    if (process_has(PROCESS_RETIRED) && process_has(PROCESS_USES_API) && !self.has_caught_up) {
        self.last_stream = NULL;
        self.has_caught_up = true;
    }
}

void process_note_many_contexts(void);

/* Whether no more calls will be rewritten; and whether at least no more waits or barriers will be
 * dropped. A rewrite that has already met its preconditions asks again after it has left its trace,
 * so that one of the two threads sees the other. */
bool process_has_stopped(void);
bool process_keeps_order(void);

/* Any address may have been sent to the device unseen. */
void process_hide_addresses(void);

/* Stops all rewriting for good. The first cause is printed once, by process_explain_bypass. */
void process_bypass(const char *cause, const char *detail);
void process_explain_bypass(void);

#endif
