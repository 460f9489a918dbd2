/* What a rewrite is: the functions that its row in rewrites.def may name. */
#ifndef ASYNCFILL_REWRITE_REWRITE_H
#define ASYNCFILL_REWRITE_REWRITE_H

#include "base/options.h"
#include "track/call.h"

enum precondition {
    NOT_EXCLUDED = 1 << 0,
    OWN_CONTEXT = 1 << 1, /* the call acts on the thread's context, which has had no fault */
    NO_CAPTURE = 1 << 2,
    NOT_SHARED = 1 << 3, /* nothing at all is shared outside the context */
    ALL_CALLS_SEEN = 1 << 4,
    NO_POOLS = 1 << 5,
    NO_PEERS = 1 << 6,
    /* Enough for a rewrite that keeps every wait and barrier. It checks its own memory. */
    KEEPS_ORDER = NOT_EXCLUDED | OWN_CONTEXT | NO_CAPTURE | ALL_CALLS_SEEN,
    SOLE_OWNER = KEEPS_ORDER | NOT_SHARED
};

/* What `screen` returns for a call that is none of its rewrite's business. */
#define REASON_UNRELATED REASON_COUNT

struct rewrite {
    unsigned calls;
    enum option_id enabled_by;
    unsigned preconditions;
    bool silent; /* it is never counted as the reason why a call was forwarded */

    /* A first look, in any mode and before the preconditions. REASON_NONE lets the call through. */
    enum reason (*screen)(const struct call *call);
    /* Serves the call, with call_serve or rewrite_done, or says why not. After REASON_FAILED no
     * other rewrite is tried. */
    enum reason (*attempt)(struct call *call);
    /* After the driver has carried out one of its calls. */
    void (*forwarded)(struct call *call);

    /* Makes its state for a new context, which is current. NULL if there is no memory. */
    void *(*start)(const struct context *context);
    /* Gives the driver all that it holds back; see order/flush.h. */
    void (*flush)(struct call *call, unsigned what);
    /* In the child of a fork, which has one thread. */
    void (*fork)(void);
    /* Once the context has ended: gives back what others may need, and later frees its state. */
    void (*close)(void *state);
    void (*end)(void *state);
};

enum rewrite_row {
#define REWRITE(name, ...) REWRITE_##name,
#include "rewrite/rewrites.def"
#undef REWRITE
    REWRITE_COUNT
};

#define REWRITE(name, ...)                               \
    enum reason name##_screen(const struct call *call);  \
    enum reason name##_attempt(struct call *call);       \
    void name##_forwarded(struct call *call);            \
    void *name##_start(const struct context *context);   \
    void name##_flush(struct call *call, unsigned what); \
    void name##_close(void *state);                      \
    void name##_fork(void);                              \
    void name##_end(void *state);
#include "rewrite/rewrites.def"
#undef REWRITE

/* The first of these preconditions that the call does not meet. */
enum reason rewrite_unmet(const struct call *call, unsigned needs);

static inline enum reason rewrite_done(struct call *call, CUresult result)
{
    call_serve(call, result);
    return REASON_REWRITTEN;
}

#endif
