/* What one run of a program holds: its memory, streams, events and graph. */
#ifndef TESTS_RANDOM_MACHINE_H
#define TESTS_RANDOM_MACHINE_H

#include "harness/cuda/instruments.h"
#include "system/random/program.h"

/* What a step leaves for the device or a host function to use later, or for the end to check
 * and release. */
struct pending {
    const struct program_step *step;
    word *dst;
    word source[BUFFER_WORDS];
    volatile word *gate;
    void *block;
    void *large_source; /* from malloc */
};

struct executor {
    const struct program *program;
    void *allocations[BUFFERS_MAX];
    unsigned growth[BUFFERS_MAX];    /* bytes by which each is longer than at first */
    struct bulk *bulks[BUFFERS_MAX]; /* made by the first large copy */
    cudaStream_t streams[DEVICES_MAX][STREAM_COUNT];
    cudaEvent_t events[EVENTS];
    cudaStream_t capturing;
    cudaGraph_t captured; /* until it is instantiated */
    cudaGraphExec_t graph;
    volatile word *gate; /* while it is closed */
    word *scratch;       /* on the way to and from the device heap */
    word *flag;          /* mapped, for the host to poll */
    size_t capacity;     /* the device's own, while it is made to look full */
    struct pending pending[STEPS_MAX];
    word codes; /* a checksum of the results that are up to the driver */
};

/* Allocates the buffers and gives them their first contents. */
void machine_start(struct executor *machine);

/* Waits, checks every buffer against the model, and releases everything. */
void machine_finish(struct executor *machine);

void machine_reset(struct executor *machine);
void machine_make_room(struct executor *machine);
void machine_reallocate(struct executor *machine, const struct program_step *step);

/* Streams and events are made at their first use. */
cudaStream_t machine_stream(struct executor *machine, const struct program_step *step);
cudaEvent_t machine_event(struct executor *machine, const struct program_step *step);
word *machine_words(const struct executor *machine, struct operand place);

void use_device(unsigned device);

/* Makes one step's calls on this thread. */
void machine_perform(struct executor *machine, const struct program_step *step);

#endif
