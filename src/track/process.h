/* What is known of the whole process and of the calling thread. */
#ifndef ASYNCFILL_TRACK_PROCESS_H
#define ASYNCFILL_TRACK_PROCESS_H

#include "base/spin.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Once set, a flag stays set: nothing tells us when its cause has gone. */
struct process {
    _Atomic uint64_t disturbances; /* see process_disturb */
    atomic_uint endings;        /* of streams and contexts: records found before one may be stale */
    atomic_bool bypassed;       /* some calls may reach the driver unseen */
    atomic_bool shared;         /* someone outside a context can see its memory */
    atomic_bool printf_sized;   /* the program relies on device printf */
    atomic_bool exiting;        /* nobody is left to pay a debt */
    atomic_bool forked;         /* the child of a process that had a context */
    atomic_bool always_reached; /* any kernel may reach memory that the host sees */
    atomic_bool host_pointers;  /* the device was given an address of ordinary host memory */
    atomic_bool hidden_uses;    /* any kernel may reach memory that its arguments do not show */
    atomic_bool pools;          /* the program allocates or frees in stream order */
    atomic_bool budgets;        /* the program asked how much memory is free */
    atomic_bool tells_apart;    /* the program asked for a buffer ID */
    atomic_bool dependent_launch; /* the program lets kernels start before their predecessors end */
    atomic_bool device_reads_host; /* HMM or ATS */
    atomic_uint captures;          /* open now */
};

struct thread {
    uint32_t id;         /* 0 until it first submits */
    unsigned in_flight;  /* see in_flight.h */
    unsigned depth;      /* nonzero inside a hook */
    void *last_stream;   /* the blocking stream that it last submitted to */
    void *chosen_stream; /* the one set through the API, which goes first */
};

/* On the shortest path of a launch, and so placed together. */
#define HOT __attribute__((hot))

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

/* Something has happened after which more of the same work is news again; see hook/express.h. */
static inline void process_disturb(void)
{
    process.disturbances++;
}

/* Any address may have been sent to the device unseen. */
void process_hide_addresses(void);

/* Stops all rewriting for good. The first cause is printed once, by process_explain_bypass. */
void process_bypass(const char *cause, const char *detail);
void process_explain_bypass(void);

#endif
