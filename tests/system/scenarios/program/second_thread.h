/* Has a second thread act between the library's note of a call and the driver's, or between the
 * driver's return and the library's. On the simulated driver only. */
#ifndef TESTS_SCENARIOS_SECOND_THREAD_H
#define TESTS_SCENARIOS_SECOND_THREAD_H

#include "scenario.h"

extern struct fixture fixture;
extern volatile word *gate;
extern const volatile word *done;

/* Makes the fixture and starts the other thread; ends that thread. */
void begin(void);
void end(void);

/* Has the other thread run `task`, until it returns or answers. */
void on_other(void (*task)(void));
void answer(void);

enum moment {
    ENTERING,
    LEAVING
};

/* The same, as the next such call enters or leaves the driver. */
void interrupt(enum moment moment, const char *symbol, void (*task)(void));

/* In place of that, calls `after` as any call leaves the driver. NULL stops it. */
void watch_returns(void (*after)(const char *symbol, const void *caller, int result));

/* The stream waits for `done`. */
void expect_done_after(cudaStream_t stream);

void launch_in_legacy(void);
void launch_in_second(void);
void set_in_second(void);
void work_per_thread(void);

/* Launches so often that the library stops reading launches, and repeats go straight on. */
void repeat_in_first(void);

/* The second stream's gate is before the barrier, and shares memory with the first stream. */
void make_a_barrier(void);

#endif
