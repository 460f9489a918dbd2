/* One call on its way from a hook to the driver. */
#ifndef ASYNCFILL_TRACK_CALL_H
#define ASYNCFILL_TRACK_CALL_H

#include "base/arguments.h"
#include "track/uses.h"

/* Set by a rewrite that would have nothing to do for more calls like this one. */
struct repeat {
    unsigned times;      /* how many may pass unseen; 0 for none */
    CUstream stream;     /* as the program gave it */
    bool starts_early;   /* launches may overtake, since no kernel of ours is left or to come */
    uint64_t begin, end; /* for a memset, within these bytes */
    unsigned char shift; /* the logarithm of its element's size */
};

struct call {
    struct facts facts;
    struct arguments *arguments;
    void *target;            /* the function that the program meant to call */
    struct context *current; /* the thread's context; NULL if it has none */
    struct context *context; /* the one that the call acts on: its stream's, or the current one */
    struct stream *stream;   /* NULL if the call names none */
    struct use *use_room;    /* for USES_MAX, outliving the handler */
    struct repeat repeat;
    unsigned effects;     /* of its row in the table of entry points */
    bool names_no_stream; /* so its work can be in none but a legacy one */
    bool made_blocking;   /* `target` has become the blocking form */
    bool announced;
    bool excluded;
};

/* Whether the recorder is listening. */
extern bool calls_recorded __attribute__((visibility("hidden")));

/* Whether every call is wanted, with its time in nanoseconds. The summary makes do with less. */
extern bool calls_detailed __attribute__((visibility("hidden")));

/* Once, at start-up. */
void call_start_recording(void);

/* Sets the facts about where a call acts. Either place may be NULL. */
void facts_describe(struct facts *facts, const struct context *context,
                    const struct stream *stream);

void call_begin(struct call *call);
void call_copy_uses(struct call *call, const struct uses *uses);

/* Starts the call's clock and tells the recorder, once its facts are complete. Later uses do
 * nothing. */
static inline void call_announce(struct call *call)
{
    if (!call->announced)
        call_begin(call);
}

static inline void call_set_uses(struct call *call, const struct uses *uses)
{
    if (calls_recorded)
        call_copy_uses(call, uses);
}

/* For a call that takes less time than reading the clock: count it as taking none. */
void call_leave_untimed(struct call *call);

/* Counts and records the finished call. */
void call_report(struct call *call);

/* Makes the call as the program made it. */
static inline CUresult call_forward(struct call *call)
{
    call_announce(call);
    return (CUresult)arguments_invoke(call->arguments, call->target);
}

static inline uint64_t call_word(const struct call *call, int index)
{
    return call->arguments->word[index];
}

static inline void *call_pointer(const struct call *call, int index)
{
    return (void *)call->arguments->word[index];
}

static inline unsigned call_unsigned(const struct call *call, int index)
{
    return (unsigned)call->arguments->word[index];
}

#endif
