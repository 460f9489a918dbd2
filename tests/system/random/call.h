/* A step with its names looked up, and the files that make its CUDA calls. */
#ifndef TESTS_RANDOM_CALL_H
#define TESTS_RANDOM_CALL_H

#include "system/random/machine.h"

struct call {
    struct machine *machine;
    const struct step *step;
    struct pending *pending;
    cudaStream_t stream;
    word *dst, *src;
    size_t bytes;
};

void call_launch(const struct call *call, enum kernel kernel, struct arguments arguments);

/* Adds a result that is up to the driver to those that are compared with a bare run's. */
void call_note(const struct call *call, int result);

/* Each returns false if the step is not of its kind. */
bool perform_address(const struct call *call);
bool perform_capacity(const struct call *call);
bool perform_misuse(const struct call *call);

#endif
