/* What scenarios share. Each is a correct CUDA program with a row in scenarios.def. */
#ifndef TESTS_SCENARIOS_SCENARIO_H
#define TESTS_SCENARIOS_SCENARIO_H

#include "harness/cuda/instruments.h"

#include <sys/types.h>

#define SCENARIO(name, ...) void name(void);
#define AGAIN(name, ...)
#include "system/scenarios/scenarios.def"
#undef SCENARIO
#undef AGAIN

enum {
    MIB = 1 << 20,
    MIB_WORDS = MIB / sizeof(word)
};

/* Says that the machine lacks what the scenario needs. The scenario then returns. */
void skip(const char *lacking);

/* Whether a small upload waits for an earlier kernel in the default stream. */
void expect_wait_kept(void);
void expect_wait_skipped(void);

/* Neither way of asking may need the gate to open. */
void expect_done(cudaStream_t stream, volatile word *gate);

/* A launch with too many threads. Its error is cleared. */
void fail_a_launch(cudaStream_t stream, word *dst);

void open_a_library(void);

/* By a call that submits nothing and waits for nothing. Without BESIDE_SHARING, it stops all
 * rewriting. */
void share(void);

/* What the driver itself takes the allocation's size for; 0 if there is none. */
size_t true_size(const void *address);

/* Has the driver say that a buffer's blocking copies and memsets are over when they return. */
void sync_memops(const void *buffer);

/* Makes enough copies of `bytes` that the next one may be staged. */
void warm_up_staging(size_t bytes);

/* Pageable memory with bytes that do not repeat, and that differ with `seed`. */
unsigned char *noise(size_t bytes, unsigned seed);

/* Keeps a stream busy for a while without a kernel, by setting `scratch`, of BUSY_WORDS. */
#define BUSY_WORDS ((size_t)4 * MIB_WORDS)
void busy_without_kernels(word *scratch, cudaStream_t stream);

/* A blocking copy of an address to the device. */
void upload_address(word *dst, const void *address);

/* A host function that sets the word it is given. */
void set_word(void *target);

/* Runs a function on a new thread, to its end. */
void on_another_thread(void (*function)(void *), void *argument);

/* Runs a function on several threads at once, giving each its number. */
void on_threads(word count, void (*function)(word number));

/* A second context on the device, with the kernels loaded. It is left current. */
CUcontext create_context(void);

/* Leaves slow work in a second context. The first stays current. */
void work_in_another_context(void);

/* An allocation that the scenario frees itself. */
word *allocate(size_t bytes);

int device_attribute(enum cudaDeviceAttr attribute);

/* A kernel that takes every multiprocessor until `flag` is 1, and then sets `released`. */
void hog_until_set(cudaStream_t stream, const word *flag, word *released);

int count_threads(void);
void expect_clean_exit(pid_t child);

/* Launches a kernel three times and waits, after which its launches may be held for batching. The
 * second does that for the kernels of the instruments, and for `nothing`. */
void make_known(enum test_kernel kernel, cudaStream_t stream, struct kernel_args arguments);
void make_instruments_known(cudaStream_t stream);

/* Two streams, and allocations that share nothing. */
struct fixture {
    cudaStream_t first, second;
    word *x, *seen, *other, *table;
};

struct fixture make_fixture(void);

/* A blocking memset of one word. */
void clear(word *x);

#endif
