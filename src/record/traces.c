#include "record/traces.h"

#include "base/hot.h"
#include "record/interpreter.h"
#include "record/modules.h"
#include "record/python_stack.h"
#include "record/store.h"
#include "record/table.h"
#include "record/unwind.h"

#include <string.h>

enum {
    TRACES_MAX = 8192,
    LINKS = 2 * TRACES_MAX,
    GUESSES = 3,
    HEAD_SIZE = 2 * CACHE_LINE, /* of a trace: all but its words, and a few of those */
};

/* A remembered walk. Programs loop, so each also remembers the traces that followed it. Those may
 * have been replaced since, which is harmless: a guess is always checked. */
struct trace {
    _Alignas(CACHE_LINE) const char *entry;
    uint64_t python; /* the hash of its Python frames, or 0 */
    struct whence whence;
    struct trace *next[GUESSES];
    uint64_t generation;
    bool removable;
    struct fingerprint fingerprint;
};

/* Traces that a call's entry, stack pointer and Python frames do not tell apart form a tree: the
 * first stack word that differs from one leads to the next. A link's key is the path to it. */
struct link {
    uint64_t key;
    struct trace *trace;
};

/* No trace evicts another. A program that uses them all starts again. */
static HOT_DATA struct {
    size_t count;
    struct link links[LINKS];
    struct trace traces[TRACES_MAX];
} * all;

static HOT_DATA uint64_t generation;
static _Thread_local size_t latest __attribute__((tls_model("initial-exec")));

bool traces_start(void)
{
    all = table_create(sizeof *all);
    return all && modules_start() && unwind_start() && python_stack_start();
}

static bool still_loaded(const struct trace *trace, const struct facts *facts)
{
    if (!trace->removable)
        return true;
    /* Launches are spared the question: a new library makes other calls before it launches. */
    if (facts->kind != KIND_LAUNCH)
        generation = modules_generation();
    return trace->generation == generation;
}

static inline bool matches(const struct trace *trace, const struct facts *facts, uintptr_t sp,
                           uint64_t python)
{
    return trace->entry == facts->entry && trace->python == python &&
           fingerprint_matches(&trace->fingerprint, sp) && still_loaded(trace, facts);
}

static struct trace *walk_into(struct trace *trace, struct registers here,
                               const struct facts *facts, uint64_t python)
{
    static struct walk walk; /* too large for a fibre's stack */
    /* The first call from a new interpreter has a new stack, so this is the place to notice one. */
    if (!python && store_header) {
        interpreter_look();
        python = interpreter ? python_stack_read(facts->kind == KIND_DOWNLOAD) : 0;
    }
    generation = modules_generation();
    unwind(here, (uintptr_t)facts->frame, generation, &walk);
    if (python)
        walk.depth += python_stack_frames(walk.frames + walk.depth);
    trace->entry = facts->entry;
    trace->python = python;
    trace->whence =
        (struct whence){tallies_origin(facts->entry, walk.frames, walk.depth), walk.excluded};
    if (python && trace->whence.origin && trace->whence.origin->stack)
        trace->whence.origin->is_awaited = python_stack_is_borrowed();
    trace->removable = walk.removable;
    trace->generation = generation;
    trace->fingerprint = walk.fingerprint;
    return trace;
}

static struct link *link_for(uint64_t key)
{
    size_t slot = key % LINKS;
    while (all->links[slot].trace && all->links[slot].key != key)
        slot = (slot + 1) % LINKS;
    return &all->links[slot];
}

static __attribute__((noinline)) struct trace *look_up(struct registers here,
                                                       const struct facts *facts, uint64_t python)
{
    if (all->count == TRACES_MAX) {
        memset(all->links, 0, sizeof all->links);
        all->count = 0;
    }
    uint64_t key = hash_add(hash_add(python, here.sp), (uintptr_t)facts->entry);
    struct link *link = link_for(key);
    for (; link->trace && link->trace->fingerprint.sp == here.sp; link = link_for(key)) {
        const struct fingerprint *fingerprint = &link->trace->fingerprint;
        uint32_t same = fingerprint_agreement(fingerprint);
        if (same == fingerprint->count)
            break;
        key = hash_add(key + same, fingerprint_word_now(fingerprint, same));
    }
    if (link->trace && matches(link->trace, facts, here.sp, python))
        return link->trace;
    struct trace *trace = link->trace ? link->trace : &all->traces[all->count++];
    *link = (struct link){key, trace};
    return walk_into(trace, here, facts, python);
}

HOT __attribute__((noinline)) struct whence traces_find(const struct facts *facts)
{
    struct registers here = registers_here();
    struct trace **guesses = all->traces[latest].next;
    uint64_t python = __builtin_expect(interpreter != NULL, 0)
                          ? python_stack_read(facts->kind == KIND_DOWNLOAD)
                          : 0;
    struct trace *trace = NULL;
    for (size_t i = 0; i < GUESSES && guesses[i] && !trace; i++)
        if (matches(guesses[i], facts, here.sp, python))
            trace = guesses[i];
    if (!trace) {
        trace = look_up(here, facts, python);
        for (size_t i = GUESSES - 1; i > 0; i--)
            guesses[i] = guesses[i - 1];
        guesses[0] = trace;
    }
    latest = (size_t)(trace - all->traces);
    return trace->whence;
}

/* A call goes from the head of its trace to the words and the origin, and from there to totals.
 * Each of the three calls ahead gets one link further, so that no address waits for a fetch. */
HOT void traces_prefetch(void)
{
    const struct trace *next = interpreter ? all->traces[latest].next[0] : NULL;
    const struct trace *second = next ? next->next[0] : NULL;
    if (!second)
        return;
    prefetch(second->next[0], HEAD_SIZE);
    prefetch((const char *)second + HEAD_SIZE,
             second->fingerprint.count * sizeof(struct stack_word));
    prefetch(second->whence.origin, offsetof(struct origin, live));
    if (next->whence.origin)
        prefetch(next->whence.origin->latest.totals, sizeof(struct record_tally));
}
