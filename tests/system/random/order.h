/* Happens-before, as CUDA documents it. It shares no code with the library or the simulated driver.
 * Threads take turns, so the host is a single line of events. */
#ifndef TESTS_RANDOM_ORDER_H
#define TESTS_RANDOM_ORDER_H

#include "system/random/program.h"

enum {
    ORDER_STREAMS = STREAM_PER_THREAD + THREADS_MAX
};

/* Each set holds the steps that are sure to have ended by that point. */
struct happens_before {
    step_set host;
    struct device_order {
        step_set streams[ORDER_STREAMS];
        step_set blocking; /* in the legacy stream and all that block, destroyed ones too */
        step_set all;
    } devices[DEVICES_MAX];
    step_set events[EVENTS];
};

unsigned order_stream_index(const struct program_step *step);
step_set *order_stream(struct happens_before *order, const struct program_step *step);

/* Queues a step in its stream, and returns what ends before it starts. */
step_set order_submit(struct happens_before *order, const struct program_step *step, step_set self);

void order_wait_event(struct happens_before *order, const struct program_step *step, step_set self);

/* What a synchronise of the step's stream is sure to cover. */
step_set order_covered(struct happens_before *order, const struct program_step *step);

#endif
