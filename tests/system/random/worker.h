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

/* Among those steps: memory has been shared, by this program or an earlier one; a thread has ended;
 * the next call is a copy between host buffers. */
#define MARK_SHARED "[shared]\n"
#define MARK_THREAD_ENDED "[thread ended]\n"
#define MARK_HOST_COPY "[host copy]\n"

/* At the end, before the number of launches that it made. The library logs none. */
#define MARK_LAUNCHES "[launches] "

/* With these settings the large copies are staged, and go round the ring. */
#define STAGING_SETTINGS "STAGING_FROM=4K", "STAGING_MAX=32K", "STAGING_THREADS=3"

#endif
