/* The order says what a step is sure to wait for. While a kernel polls for the host, what it might
 * wait for matters too. */
#ifndef TESTS_RANDOM_GATE_H
#define TESTS_RANDOM_GATE_H

#include "system/random/model.h"

bool gate_admits(const struct program *program, const struct program_step *step);

/* For a step that has been applied: whether the host, or work that it may wait for, could be stuck
 * until the gate opens. */
bool gate_may_stick(struct order_model *model, const struct program_step *step);

/* Whether the step would go wrong if its stream answered for later work in the legacy stream. */
bool shows_end_of_barrier(struct order_model *model, const struct program_step *step);

#endif
