/* How the worker, which runs programs against CUDA, talks to whoever starts it.
 *
 *   random_sim sim FIRST COUNT CONTRACT [STEPS]
 *   random_gpu gpu FIRST COUNT CONTRACT [STEPS]
 *
 * It runs those of COUNT programs from seed FIRST that meet the contract (0 to 2), keeping only the
 * set STEPS of their steps. It ends with status 1 at the first value that differs from the model's.
 */
#ifndef TESTS_RANDOM_WORKER_H
#define TESTS_RANDOM_WORKER_H

#include <inttypes.h>

/* On stdout after each program: its seed, and a checksum of the codes that are up to the driver. */
#define RESULT_LINE "%" PRIu64 " %" PRIu32 "\n"

/* On stderr around each program's own steps, so that the library's log can be shared out. */
#define STEPS_BEGIN "[steps]\n"
#define STEPS_END "[end]\n"

#endif
