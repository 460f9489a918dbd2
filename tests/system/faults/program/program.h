/* faults_program: the CUDA program that the suites beside it run under the preload. */
#ifndef TESTS_FAULTS_PROGRAM_H
#define TESTS_FAULTS_PROGRAM_H

#include "large.h"
#include "shadow.h"

enum {
    WARM_UP = 80 /* loops that take the library past its thresholds */
};

/* A short correct program, and for some, what a second thread may do at any moment of it. */
struct fault_workload {
    const char *name;
    void (*run)(void);
    void (*second_thread)(void);
};

/* Both end with a NULL name. Together the workloads use every rewrite. */
extern const struct fault_workload workloads[];
extern const struct fault_workload races[];

/* The workloads' second thread, which shares a context with them and nothing else. */
void keep_busy(void);

/* ---- kept_waits.c: workloads for the rewrites that keep their wait */

void staged_lines(void);
void staged_boxes(void);
void waiting_frees(void);
void rounded_blocks(void);
void large_temporaries(void);
void pinned_temporaries(void);

/* ---- sweep.c: runs a workload many times, with something going wrong at each point in turn */

enum {
    EXIT_NOT_REACHED = 4
};

/* Runs trial(1), trial(2)... each in a new process, until one returns EXIT_NOT_REACHED. Fails if
 * any returned something else but 0. */
void sweep(const struct fault_workload *workload,
           int (*trial)(const struct fault_workload *workload, unsigned nth));

/* Counts a point: a call of `what` from `site`. True at the trial's own. Only the workload's thread
 * counts. */
bool sweep_is_due(const char *what, const void *site);
bool sweep_was_reached(void);

/* A workload's points count from its start, except between these. Host allocations, which are few
 * and have no site, always count. */
void sweep_pause(void);
void sweep_resume(void);

/* For long loops: from now on, each site's calls of one function count only a few times. */
void sweep_thin_out(void);

/* Whether the library made this driver call for itself. Must be shown every call. */
bool is_own_call(const char *symbol, const void *caller);

/* ---- interleaving.c */

/* Has the second thread run `prelude` now. */
void second_thread_prepare(void (*prelude)(void));

/* Returns once the second thread has run, or has run up to its second_thread_wait(). */
void second_thread_run(void);
void second_thread_wait(void);

/* ---- The commands; see main.c */

void fail_each_driver_call(const struct fault_workload *workload);
void fail_each_allocation(const struct fault_workload *workload);
void fault_each_kernel(const struct fault_workload *workload);
void interleave_at_each_call(const struct fault_workload *workload);

void stress_shared(void);
void stress_separate(void);
void stress_mixed(void);
void stress_staged(void);
void soak(void);
void soak_sizes(void);
void exec_with_work_pending(void);
void fork_among_threads(void);
void exit_among_threads(void);
void fork_among_staged_copies(void);
void exit_among_staged_copies(void);
void end_after_staged_copies(void);
void reset_among_staged_copies(void);
void exit_after_a_fault(void);

#endif
