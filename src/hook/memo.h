/* What the fast paths share.
 *
 * Once a stream is tracked as busy with launches, event calls or memsets, more of them change
 * nothing until the process's generation does: at a wait, a debt, other work, or the end of an
 * object. Each thread remembers what it has had tracked in a few memos. Anything unusual, a failure
 * for want of memory included, is handed to dispatch. */
#ifndef ASYNCFILL_HOOK_MEMO_H
#define ASYNCFILL_HOOK_MEMO_H

#include "base/driver.h"
#include "base/hot.h"
#include "track/call.h"
#include "track/in_flight.h"

#include <string.h>

enum {
    STREAM_MEMOS = 64,
    MEMSET_MEMOS = 4
};

typedef uint64_t word_t;
typedef CUresult short_function(word_t, word_t, word_t, word_t);

struct memo {
    _Alignas(CACHE_LINE) uint64_t generation; /* in which the stream was tracked as busy */
    void *target;
    word_t argument;   /* the stream, as the program gave it */
    CUcontext context; /* that must be current; NULL if no other could be */
    void *last_stream; /* what the thread's becomes; CU_STREAM_LEGACY if it stays */
    struct stream *stream;
    unsigned handle_generation;
    uint32_t context_id;
    uint16_t slot; /* counted from 1 */
    bool kernel;
    bool is_watched;   /* each launch is searched for host pointers */
    bool starts_early; /* launches may overtake, since no kernel of ours is left or to come */
};

struct memset_memo {
    struct memo memo;
    uint64_t begin, end;
    enum repeats repeats;
    unsigned shift;
    enum reason reason;
    bool async;
};

struct slice_memo {
    struct memo memo;
    word_t pitch, width, height;
    uint32_t value;
    bool async;
};

struct memos {
    struct memo streams[STREAM_MEMOS];        /* for launches and event calls */
    struct memset_memo memsets[MEMSET_MEMOS]; /* the newest first */
    struct slice_memo slice;
    struct launch_memo { /* the latest recorded launch, which the next mostly differs little from */
        const struct stream *stream;
        uint64_t generation;
        uint16_t slot;
        struct facts facts;
    } launch;
};

/* On the heap, since a library with much thread-local storage cannot be opened with dlopen. */
extern THREAD_LOCAL struct memos *memos __attribute__((visibility("hidden")));

/* Makes this thread's, if need be. False if it cannot have any. */
bool have_memos(void);

/* One that is of no generation yet. */
struct memo memo_for(struct stream *stream, unsigned slot, word_t argument);

/* Has dispatch make a call that came with `count` arguments. */
CUresult give_up(unsigned slot, const word_t *word, size_t count);

bool memo_conclude(struct memo *memo, uint64_t generation, CUresult result);

/* See hook/stubs.h. */
static inline unsigned slot_number(float bits)
{
    unsigned number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline bool memo_matches(const struct memo *memo, unsigned slot, word_t stream)
{
    CUcontext current = NULL;
    return memo->slot == slot + 1 && memo->argument == stream &&
           (!memo->context ||
            (driver.context_current(&current) == CUDA_SUCCESS && current == memo->context));
}

static inline void memo_start(const struct memo *memo)
{
    self.depth++;
    in_flight_enter(memo->context_id, memo->stream,
                    memo->kernel ? IN_FLIGHT_VISIBLE : IN_FLIGHT_WORK);
}

/* The generation may have changed during the call, at another thread's wait. Returns false if the
 * call has failed, and dispatch should make it again. */
static inline bool memo_finish(struct memo *memo, uint64_t generation, CUresult result)
{
    bool is_done = (result == CUDA_SUCCESS && memo->generation == process.generation) ||
                   memo_conclude(memo, generation, result);
    in_flight_set(0, 0);
    self.depth--;
    if (result == CUDA_SUCCESS && memo->last_stream != CU_STREAM_LEGACY)
        self.last_stream = memo->last_stream;
    return is_done;
}

#endif
