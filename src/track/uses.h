/* The memory that one piece of work touches. */
#ifndef ASYNCFILL_TRACK_USES_H
#define ASYNCFILL_TRACK_USES_H

#include "track/allocations.h"

enum {
    USES_MAX = 64
};

enum user {
    USER_KERNEL,
    USER_COPY,
    USER_WRITE
};

struct uses {
    enum user user;
    bool unreadable; /* it may touch anything */
    bool visible;    /* it touches pinned or managed memory */
    bool escaped;    /* it touches an allocation that any kernel may reach */
    size_t count;
    struct use list[USES_MAX];
};

/* Leaves `list` alone: it is large, and launches are short. */
static inline void uses_start(struct uses *uses, enum user user)
{
    uses->user = user;
    uses->unreadable = uses->visible = uses->escaped = false;
    uses->count = 0;
}

void uses_add_bytes(struct uses *uses, const struct region *region, uint64_t address,
                    uint64_t bytes);

/* Reads a launch's parameters, in either of the driver's two forms. With no `uses`, it only looks
 * for host pointers. */
void uses_read_launch(struct uses *uses, CUfunction function, void **parameters, void **extra);

/* Reading parameters costs a few percent of a launch. So they are read only where a mode has use
 * for them, and for a while after a write: a longer one if that could have gained. While no such
 * write does gain, fewer and fewer are followed by reads. A launch that is not read uses
 * everything. */
void uses_expect_write(bool could_gain);
void uses_note_gain(void);
bool uses_are_wanted(const struct stream *stream);

/* The same question, for a launch that will then be read. */
bool uses_take_turn(const struct stream *stream);

/* Whether every launch must be searched for host pointers. */
bool uses_watch_host_pointers(void);

/* Function handles may be reused once a module is unloaded. */
void uses_forget_functions(void);

#endif
