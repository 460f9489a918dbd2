#include "program_output.h"

#include <stdio.h>

static const char *const modes[] = {"ASYNCFILL_MODE=overlap", "ASYNCFILL_MODE=safe",
                                    "ASYNCFILL_MODE=force", "ASYNCFILL_MODE=observe",
                                    "ASYNCFILL_MODE=off"};
enum {
    REWRITING_MODES = 3
};

static const char *const stress_commands[] = {"stress-shared", "stress-separate", "stress-mixed"};
static const char *const races[] = {
    "stream_ends",    "context_ends",         "device_is_reset",         "device_is_released",
    "capture_begins", "device_changes_hands", "launches_race_a_barrier", "launches_race_a_wait",
    "result_is_read"};
static const char *const staged_races[] = {"staged_beside_a_reset", "staged_copy_is_whole"};

START_TEST(thirty_two_threads_get_their_results)
{
    int mode = _i % COUNT(modes);
    bool again = _i >= COUNT(modes) * COUNT(stress_commands);
    char seed[32];
    snprintf(seed, sizeof seed, "SIM_SEED=%d", _i);
    struct child child = run_program((struct faults_run){
        .command = stress_commands[_i / COUNT(modes) % COUNT(stress_commands)],
        .records = again,
        .variables = {modes[mode], seed, again ? "SIM_POLICY=seeded" : "ASYNCFILL_SKIP_SYNCS=1"}});
    if (mode < REWRITING_MODES)
        ck_assert_int_gt(
            summary_rewritten(child.err, "uploads") + summary_rewritten(child.err, "memsets"), 0);
}

/* The delay is short enough for the timer to submit many of the runs. */
START_TEST(thirty_two_threads_share_the_held_run)
{
    struct child child = run_program(
        (struct faults_run){.command = stress_commands[_i],
                            .records = _i == 0,
                            .variables = {modes[(_i + 1) % REWRITING_MODES], "ASYNCFILL_BATCHING=1",
                                          "ASYNCFILL_BATCH_AFTER=0", "ASYNCFILL_BATCH_DELAY=20"}});
    ASSERT_HOLDS(child.err, "asyncfill: batched");
}

/* A cramped pinned cache makes the threads race to release its blocks. Whether it reuses any before
 * it pauses is up to the scheduler. */
START_TEST(threads_share_the_staging_and_the_caches)
{
    bool is_cramped = _i % 2;
    char seed[32];
    snprintf(seed, sizeof seed, "SIM_SEED=%d", _i);
    struct child child = run_program((struct faults_run){
        .command = "stress-staged",
        .records = _i == 0,
        .variables = {modes[_i % REWRITING_MODES], seed,
                      is_cramped ? "SIM_POLICY=seeded" : "SIM_LATE_SOURCE=1",
                      is_cramped ? "ASYNCFILL_PINNED_MAX=16K" : "ASYNCFILL_CACHE_MAX=64K"}});
    static const char *const kinds[] = {"uploads", "downloads", "frees", "allocations"};
    for (int i = 0; i < COUNT(kinds); i++)
        ck_assert_msg(summary_rewritten(child.err, kinds[i]) > 0, "no %s: %s", kinds[i], child.err);
    if (!is_cramped)
        ck_assert_int_gt(summary_rewritten(child.err, "pinning calls"), 0);
}

/* A trial in which the second thread is held up by a call that waits for the GPU never ends. */
START_TEST(no_thread_waits_on_a_lock_while_another_waits_for_the_gpu)
{
    struct child child = run_program(
        (struct faults_run){.command = "interleave",
                            .workload = workloads[_i].name,
                            .records = _i % 4 == 0,
                            .variables = {modes[_i % 3 == 2], "ASYNCFILL_SKIP_SYNCS=1"}});
    ASSERT_HOLDS(child.out, "at cu");
}

START_TEST(another_thread_may_act_at_any_moment)
{
    struct child child = run_program((struct faults_run){.command = "interleave",
                                                         .workload = races[_i / 2],
                                                         .variables = {modes[_i % 2], "STRIDE=1"}});
    ASSERT_HOLDS(child.out, "at cu");
}

START_TEST(another_thread_may_act_during_a_staged_copy)
{
    struct child child =
        run_program((struct faults_run){.command = "interleave", .workload = staged_races[_i]});
    ASSERT_HOLDS(child.out, "at cuEventQuery");
}

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = faults_suite("threads", &tests);
    tcase_add_loop_test(tests, thirty_two_threads_get_their_results, 0,
                        2 * COUNT(modes) * COUNT(stress_commands));
    tcase_add_loop_test(tests, thirty_two_threads_share_the_held_run, 0, COUNT(stress_commands));
    tcase_add_loop_test(tests, threads_share_the_staging_and_the_caches, 0, REWRITING_MODES);
    tcase_add_loop_test(tests, no_thread_waits_on_a_lock_while_another_waits_for_the_gpu, 0,
                        workload_count);
    tcase_add_loop_test(tests, another_thread_may_act_at_any_moment, 0, 2 * COUNT(races));
    tcase_add_loop_test(tests, another_thread_may_act_during_a_staged_copy, 0, COUNT(staged_races));
    return suite;
}
