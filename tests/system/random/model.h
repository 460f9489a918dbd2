/* Decides whether a step may come next in a race-free program, and what it then computes. */
#ifndef TESTS_RANDOM_MODEL_H
#define TESTS_RANDOM_MODEL_H

#include "system/random/order.h"

struct cell {
    step_set writer;  /* the last */
    step_set readers; /* since then */
};

struct order_model {
    const struct program *program;
    unsigned step_count;
    struct happens_before actual;
    struct happens_before
        plain; /* what is left without the waits and barriers of memsets and uploads */
    struct cell cells[BUFFERS_MAX][BUFFER_WORDS];
    struct contents contents[BUFFERS_MAX];
    unsigned events_recorded;
    step_set gate; /* the kernel that polls for the host, until it is released */
    bool pinned_may_change, device_is_full;
    unsigned pool_streams; /* a bit for each with a free that the pool may still hold */
    enum {
        GRAPH_NONE,
        GRAPH_CAPTURING,
        GRAPH_READY
    } graph_state;
    struct program_step graph;
};

enum legality {
    ILLEGAL, /* the model is then spoilt: try steps on a copy */
    LEGAL,
    SYNC_SENSITIVE /* legal only thanks to a hidden wait or barrier, or to how far one does not
                      reach */
};

/* `program` has its buffers, and holds each step that was accepted by the time of the next. */
void model_start(struct order_model *model, const struct program *program);

/* Quick checks that need no copy of the model. */
bool model_admits(const struct order_model *model, const struct program_step *step);

/* For a step that is admitted. Fills in what the host must see. */
enum legality model_apply(struct order_model *model, struct program_step *step);

/* What a step does to memory, in the order of the program. */
void model_compute(struct order_model *model, struct program_step *step);

/* The words that a step reads and writes. */
struct access {
    unsigned buffer;
    unsigned words;
    bool writes;
};

enum {
    ACCESSES_MAX = 3
};

/* Returns how many there are. That of dst comes last. */
unsigned model_accesses(const struct order_model *model, const struct program_step *step,
                        struct access accesses[ACCESSES_MAX]);

/* Where a defined word of a table says that its address points. */
struct operand model_target(const struct order_model *model, struct operand word_of_table);

/* Whether the two words there are halves of one address. */
bool model_holds_address(const struct order_model *model, struct operand slot);

#endif
