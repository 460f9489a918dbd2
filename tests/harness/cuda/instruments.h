/* Shows whether a call waited, without measuring time.
 *
 * The instruments live in pinned memory that is got from the driver behind an interposer's back,
 * and their kernels are handed no pointer, so using them changes none of its decisions. They stand
 * for what no test can have at hand: another process, a network card, a person reading the output.
 */
#ifndef TESTS_HARNESS_CUDA_INSTRUMENTS_H
#define TESTS_HARNESS_CUDA_INSTRUMENTS_H

#include "harness/cuda/checked_calls.h"

/* Loads the kernels and sets the instruments up. Call it again after a reset. */
void instruments_start(void);

/* The driver's own function, whatever is preloaded. */
#define UNHOOKED(name) ((__typeof__(&(name)))unhooked(STRINGIFY(name)))
void *unhooked(const char *symbol);

/* A slow kernel that sets the returned word as it ends. */
const volatile word *slow_work(cudaStream_t stream);

/* Expects the word to be set soon, with no CUDA call to help it along. Another thread has at least
 * 0.4 s to submit the work. */
void await(const volatile word *mark);

/* A kernel that holds up its stream until gate_open. A call that waits for it in between runs into
 * a deadlock on the simulated driver; on a GPU the kernel gives up, and gate_open fails. */
volatile word *gate_close(cudaStream_t stream);
void gate_open(volatile word *gate);

#endif
