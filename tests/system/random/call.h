/* A step with its names looked up, and the files that make its CUDA calls. */
#ifndef TESTS_RANDOM_CALL_H
#define TESTS_RANDOM_CALL_H

#include "system/random/machine.h"

enum {
    DELAY_US = 150 /* many launches long, so that a missing wait shows on a GPU */
};

struct step_call {
    struct executor *machine;
    const struct program_step *step;
    struct pending *pending;
    cudaStream_t stream;
    word *dst, *src;
    size_t bytes;
};

void call_launch(const struct step_call *call, enum test_kernel kernel,
                 struct kernel_args arguments);

/* Adds a result that is up to the driver to those that are compared with a bare run's. */
void call_note(const struct step_call *call, int result);

/* Each returns false if the step is not of its kind. */
bool perform_address(const struct step_call *call);
bool perform_capacity(const struct step_call *call);
bool perform_large_copy(const struct step_call *call);
bool perform_misuse(const struct step_call *call);
bool perform_run(const struct step_call *call);
bool perform_temporary(const struct step_call *call);

#endif
