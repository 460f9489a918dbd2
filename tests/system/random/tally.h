/* Counts, from a worker's stderr, the programs in which the library rewrote something. */
#ifndef TESTS_RANDOM_TALLY_H
#define TESTS_RANDOM_TALLY_H

#include <stdbool.h>
#include <stdint.h>

enum part {
#define PART(id, ...) PART_##id,
#include "system/random/parts.def"
#undef PART
    PARTS
};

struct part_type {
    const char *label, *entry;
    uint64_t least, most;
    const char *after; /* a mark of the worker's that must come earlier, or NULL */
    bool at_once;      /* on the line before */
    bool is_held;      /* for a graph */
    bool is_staged;    /* so it needs a second core */
};

extern const struct part_type part_types[PARTS];

/* Of whole processes, so with the calls that set programs up and check them. */
struct held_counts {
    uint64_t launches, launches_held;
    uint64_t writes, writes_held; /* memsets and copies */
    uint64_t nodes, nodes_in_graphs;
};

struct batch_counts {
    uint64_t programs;
    uint64_t rewritten; /* programs with a rewrite among their own steps */
    uint64_t routed;    /* and with a barrier dropped */
    uint64_t held;      /* with held work submitted */
    uint64_t graphed;   /* and in a graph */
    struct held_counts calls;
    uint64_t parts[PARTS];
    bool had_one_core;
};

struct batch_counts tally_log(const char *log);
void tally_add(struct batch_counts *sum, const struct batch_counts *more);

#endif
