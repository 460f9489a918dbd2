/* A random CUDA program: a list of steps over a few small buffers, streams and events. */
#ifndef TESTS_RANDOM_PROGRAM_H
#define TESTS_RANDOM_PROGRAM_H

#include "harness/cuda/kernels.h"

#include <stdio.h>

enum {
    STEPS_MAX = 64,
    BUFFERS_MAX = 8,
    BUFFER_WORDS = VARIABLE_WORDS,
    ROW_WORDS = 4,         /* the pitch of a 2D memset */
    WIDE_BYTES = 48 << 10, /* of an allocation with room for large copies */
    DEVICES_MAX = 2,
    THREADS_MAX = 3,
    EVENTS = 4
};

/* Steps, a bit for each. */
typedef uint64_t step_set;

/* The last mode whose assumptions the program meets. */
enum contract {
    CONTRACT_SAFE,
    CONTRACT_OVERLAP,
    CONTRACT_FORCE
};

/* Features, a bit for each. There are too many for an enum. */
typedef uint64_t feature_set;

#define FEATURE(bit) ((feature_set)1 << (bit))
#define WITH_STREAMS FEATURE(0)
#define WITH_NON_BLOCKING FEATURE(1)
#define WITH_EVENTS FEATURE(2)
#define WITH_FREES FEATURE(3)
#define WITH_HEAP FEATURE(4)
#define WITH_SYMBOL FEATURE(5)
#define WITH_VISIBLE FEATURE(6)
#define WITH_POOL FEATURE(7)
#define WITH_HOST_WORK FEATURE(8)
#define WITH_GRAPHS FEATURE(9)
#define WITH_GATES FEATURE(10)
#define WITH_INVALID FEATURE(11)
#define WITH_THREADS FEATURE(12)  /* steps pass from thread to thread */
#define WITH_REPLICAS FEATURE(13) /* several threads each run a copy of the program at once */
#define WITH_DEVICES FEATURE(14)
#define WITH_RESET FEATURE(15)
#define WITH_SHARING FEATURE(16)
#define WITH_HMM FEATURE(17)
#define WITH_PER_THREAD FEATURE(18)
#define WITH_HOST_ADDRESSES FEATURE(19) /* in the table */
#define WITH_FULL_DEVICE FEATURE(20)
#define WITH_MEMORY_INFO FEATURE(21)
#define WITH_SHARING_FREED FEATURE(22)
#define WITH_TRIMS FEATURE(23)          /* the pool holds only temporaries */
#define WITH_UNREAD_SOURCES FEATURE(24) /* copies that may carry an address unseen */
#define WITH_LARGE_COPIES FEATURE(25)
#define WITH_HOST_COPIES FEATURE(26)
#define WITH_PINNED_FREES FEATURE(27)
/* How addresses reach the table. A program has one way, since any that is noticed hides the rest.
 */
#define BY_UPLOAD FEATURE(28)
#define BY_HALVES FEATURE(29)
#define BY_STREAM FEATURE(30)
#define BY_HOST FEATURE(31) /* this and the next two pass through host memory */
#define BY_FUNCTION FEATURE(32)
#define BY_DOWNLOAD FEATURE(33)
#define WITH_RUNS FEATURE(34)  /* loops, and steps that keep to one stream */
#define WITH_POLLS FEATURE(35) /* the host waits for a word of mapped memory, and makes no call */

#define BY_STAGING (BY_HOST | BY_FUNCTION | BY_DOWNLOAD)
#define BY_ANY_WAY (BY_UPLOAD | BY_HALVES | BY_STREAM | BY_STAGING)

enum memory {
    MEMORY_DEVICE,
    MEMORY_POOL,
    MEMORY_SYMBOL,
    MEMORY_HEAP,
    MEMORY_PINNED,
    MEMORY_REGISTERED,
    MEMORY_MANAGED,
    MEMORY_PAGEABLE,
    /* These hold addresses, two words each. Kernels follow only those in the first. */
    MEMORY_TABLE,
    MEMORY_OUTBOX, /* on the device too */
    MEMORY_PINNED_TABLE,
    MEMORY_MANAGED_TABLE
};

#define IN(memory) (1U << MEMORY_##memory)
#define IN_DEVICE (IN(DEVICE) | IN(POOL) | IN(SYMBOL))
#define IN_PINNED (IN(PINNED) | IN(REGISTERED))
#define IN_CUDA (IN_DEVICE | IN_PINNED | IN(MANAGED))
#define IN_HOST (IN_PINNED | IN(MANAGED) | IN(PAGEABLE))
#define IN_REACH (IN_CUDA | IN(HEAP) | IN(PAGEABLE)) /* of a kernel; the last only WITH_HMM */
#define IN_STAGING (IN(PINNED_TABLE) | IN(MANAGED_TABLE))
#define IN_TABLES (IN(TABLE) | IN(OUTBOX) | IN_STAGING)

enum stream_slot {
    STREAM_LEGACY,
    STREAM_BLOCKING,
    STREAM_NON_BLOCKING = STREAM_BLOCKING + 3,
    STREAM_PER_THREAD = STREAM_NON_BLOCKING + 2,
    STREAM_COUNT
};

enum step_trait {
    KERNEL = 1 << 0,
    IN_STREAM = 1 << 1, /* names a stream */
    BLOCKING = 1 << 2,  /* goes to the legacy stream */
    ON_EVENT = 1 << 3,
    ONE_WORD = 1 << 4,
    SAFE_ONLY = 1 << 5,
    EXACT = 1 << 6,        /* waits for no more than the model says, so it may run beside a gate */
    QUIET = 1 << 7,        /* allowed beside a capture in any mode */
    WHOLE_DEVICE = 1 << 8, /* allowed beside none */
    COPIES = 1 << 9,       /* from buffer to buffer */
    ADDRESS = 1 << 10,     /* writes the address of src, which it does not read */
    INERT = 1 << 11,       /* neither submits, nor touches what it names */
    ALLOCATES = 1 << 12,   /* may not run on a full device */
    FREES = 1 << 13,       /* a block of its own, which waits for the device */
    OPAQUE = 1 << 14,      /* for all that the call shows, it may write any host memory later */
    /* Covers a buffer's first words and thousands of the bytes before them. The model need not know
     * those bytes, since any two such steps also meet in the first word. */
    LARGE = 1 << 15,
    LOOP = 1 << 16 /* stands for the many calls of loop.h */
};

enum step_kind {
#define STEP(id, ...) STEP_##id,
#include "system/random/steps.def"
#undef STEP
    STEP_KINDS
};

struct step_type {
    const char *name;
    feature_set feature;
    unsigned weight, dst_memory, src_memory, traits;
};

extern const struct step_type step_types[STEP_KINDS];

struct operand {
    unsigned buffer, first;
};

struct program_step {
    enum step_kind kind;
    unsigned thread, device, stream, event;
    struct operand dst, src;
    unsigned count;
    word value;
    unsigned form; /* chooses among calls with the same effect */
    bool slow;
    /* Set by the model: */
    word seen;     /* the checksum of what the host must read */
    bool finished; /* a query must succeed at once */
};

struct buffer_spec {
    enum memory memory;
    unsigned device;
    unsigned bytes; /* of the allocation, whose last words are the ones in use. It may grow */
    bool pitched;
};

struct contents {
    word words[BUFFER_WORDS];
    unsigned defined; /* a bit for each word */
};

struct program {
    bool for_gpu;
    uint64_t seed;
    enum contract contract;
    feature_set features;
    unsigned buffer_count, step_count;
    struct buffer_spec buffers[BUFFERS_MAX];
    struct program_step steps[STEPS_MAX];
    struct contents final[BUFFERS_MAX];
};

/* What the model and a run have to agree on. */
word initial_word(unsigned buffer, unsigned index);
word source_word(const struct program_step *step, unsigned index);
word checksum(const volatile word *words, unsigned count);
void host_function_effect(const struct program_step *step, volatile word *dst);
unsigned step_words(const struct program *program, const struct program_step *step,
                    struct operand place);
bool step_shares(const struct program_step *step); /* rather than asks for an ID */
unsigned row_width(const struct program_step *step);
unsigned event_device(const struct program *program, unsigned event);
bool stream_blocks(unsigned stream);

/* Whether a new allocation is known to be zero. No driver promises it, so only on the simulated
 * one. */
bool starts_as_zero(const struct program *program, enum memory memory);

/* What a table is made of; any other memory is made of itself. */
enum memory backing(enum memory memory);

/* IN(...) for the memory at a place, and for its backing. */
static inline unsigned memory_at(const struct program *program, struct operand place)
{
    return 1U << program->buffers[place.buffer].memory;
}

static inline unsigned backing_at(const struct program *program, struct operand place)
{
    return 1U << backing(program->buffers[place.buffer].memory);
}

void program_print(const struct program *program, FILE *file);

#endif
