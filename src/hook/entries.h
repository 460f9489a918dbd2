/* The table of entry points. */
#ifndef ASYNCFILL_HOOK_ENTRIES_H
#define ASYNCFILL_HOOK_ENTRIES_H

#include "track/call.h"

enum stream_source {
    NO_STREAM = -1,
    DEFAULT_STREAM = -2, /* the blocking form of a copy or memset */
    CONFIG_STREAM = -3,  /* in the CUlaunchConfig of the first argument */
    ANY_STREAM = -4,     /* it may submit to streams that are not among its arguments */
};

enum trait {
    HIDES_USES = 1 << 0,    /* it gives kernels device memory that is not in the allocation table */
    SENDS_ANY = 1 << 1,     /* it may send any address to the device */
    USES_POOLS = 1 << 2,    /* it allocates or frees in stream order */
    POINTS_ANY = 1 << 3,    /* it takes addresses inside a structure that is not read */
    SHARES = 1 << 4,        /* it lets someone outside the context see its memory or its progress */
    BYPASSES = 1 << 5,      /* it changes what a context is, in a way that is not tracked */
    CROSSES = 1 << 6,       /* CUDA orders it with the work of two contexts */
    MAKES_CONTEXT = 1 << 7, /* other than a primary one */
    ALTERS_KERNELS = 1 << 8, /* it may change which launches are valid, or end their kernels */
    HIDES_STATE = 1 << 9,    /* launches may come to depend on state that a graph node lacks */
    UNREAD = HIDES_USES | SENDS_ANY | USES_POOLS | POINTS_ANY | MAKES_CONTEXT,

    /* Where the fields below lie. */
    ELEMENT_SHIFT = 10,
    FAST_SHIFT = 14,
    POINTER_SHIFT = 18,
    FIELD_MASK = 15
};

/* The size of the value that it writes. */
#define ELEMENT(bytes) ((bytes) << ELEMENT_SHIFT)
/* Its row in fast_paths.def. */
#define FAST(path) (FAST_##path << FAST_SHIFT)
/* The argument at this position is an address that its handler does not look up. */
#define POINTER(position) (1 << (POINTER_SHIFT + (position)))

enum fast_path {
    FAST_NONE,
#define FAST_PATH(id, name) FAST_##id,
#include "hook/fast_paths.def"
#undef FAST_PATH
};

static inline unsigned traits_element(unsigned traits)
{
    return traits >> ELEMENT_SHIFT & FIELD_MASK;
}

/* The argument that a row's only POINTER names. */
static inline uint64_t call_pointed_at(const struct call *call)
{
    return call_word(call, __builtin_ctz(call->traits >> POINTER_SHIFT));
}

/* Whether a handler's calls are still dispatched once the library has retired; see slots.h. */
enum need {
    NEEDED_NEVER,
    NEEDED_AT_PADDING,     /* if one, with the arguments of cuMemcpy, may reach a padding byte */
    NEEDED_NEAR_PADDING,   /* if one of its first four arguments may be in a padded allocation */
    NEEDED_AT_PADDED_SIZE, /* if what it allocates could be taken for a padded allocation */
    NEEDED_IF_PADDED,      /* if any allocation has been padded */
    NEEDED_ALWAYS
};

/* What is particular to some entry points. Dispatch calls those that are not NULL, in this order.
 */
struct handler {
    /* Reads the arguments into the call. */
    void (*decode)(struct call *call);
    /* Takes note of what the rewrites must know before they are offered it. */
    void (*track)(struct call *call);
    /* Just before the driver gets it, unless a rewrite served it. */
    void (*before)(struct call *call);
    /* Once it has its result, whatever that is. */
    void (*after)(struct call *call);
    enum need needs;
    bool finds_kind; /* its decoding tells an upload from a download, as the summary must */
};

struct entry {
    const char *name;
    const struct handler *handler; /* NULL for a getter */
    enum effect effect;
    enum kind kind;
    bool per_thread; /* a null stream means the per-thread one */
    int stream;
    unsigned traits;
};

#pragma GCC visibility push(hidden)
#define ENTRY(name, effect, kind, stream, ...) HANDLER(__VA_ARGS__, 0)
#define TWINS(name, suffix, ...) ENTRY(name, __VA_ARGS__)
#define GETTER(name)
#define HANDLER(name, ...) extern const struct handler name##_handler;
#include "hook/entries.def"
#undef ENTRY
#undef TWINS
#undef GETTER
#undef HANDLER

extern const struct entry entries[];
extern const size_t entry_count;
extern const struct entry unknown_entry;
#pragma GCC visibility pop

/* Takes the driver's address for each row, NULL where it has none. Once, before the rest. */
void entries_bind(void *const *addresses);

/* These return NULL for what the table does not list. */
const struct entry *entry_by_name(const char *name);
const struct entry *entry_by_address(const void *address);
void *entry_address(const struct entry *entry);

/* Whether its calls could tell that work is held. An event comes before all of that. */
static inline bool entry_could_tell(const struct entry *entry)
{
    bool asks_of_event = entry->effect == EFFECT_OBSERVES && entry->kind == KIND_QUERY;
    return entry->handler != &plain_handler || entry->traits ||
           (entry->effect != EFFECT_NONE && !asks_of_event);
}

/* The stream that a call acts on, given its stream argument. */
static inline CUstream entry_stream(const struct entry *entry, CUstream argument)
{
    if (argument)
        return argument;
    return entry->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

#endif
