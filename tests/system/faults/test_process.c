/* Fork, exec and exit at awkward moments, and drivers that lack what the rewrites would use. */
#include "program_output.h"

#ifdef __SANITIZE_ADDRESS__ /* a child may inherit the lock of the runtime's allocator */
#define FORK_VARIANTS 0
#else
#define FORK_VARIANTS 2
#endif

static const char *const old_drivers[] = {"tests/sim/12", "tests/sim/old"};

static struct faults_run awkward(const char *command, int variant)
{
    return (struct faults_run){.command = command,
                               .records = variant % 2,
                               .variables = {variant ? "ASYNCFILL_MODE=overlap" : NULL}};
}

START_TEST(exec_leaves_the_next_program_a_fresh_start)
{
    struct child child = run_program(awkward("exec", _i));
    ck_assert_int_gt(fact_of(child.out, "unfinished"), 1);
    ck_assert_int_gt(summary_rewritten(child.err, "uploads"), 0);
}

START_TEST(child_forked_among_threads_does_not_hang)
{
    run_program(awkward("fork", _i));
}

START_TEST(exit_among_threads_does_not_hang)
{
    ck_assert_ptr_null(strstr(run_program(awkward("exit", _i)).err, "failed"));
}

static void run_staged(const char *command, int variant)
{
    struct child child = run_program(awkward(command, variant));
    ck_assert_ptr_null(strstr(child.err, "failed"));
    ck_assert_int_gt(summary_rewritten(child.err, "downloads"), 0);
}

START_TEST(child_forked_among_staged_copies_does_not_hang)
{
    run_staged("fork-staged", _i);
}

START_TEST(exit_among_staged_copies_does_not_hang)
{
    run_staged("exit-staged", _i);
}

START_TEST(reset_leaves_staged_copies_on_another_device_alone)
{
    run_staged("reset-staged", _i);
}

START_TEST(staging_goes_on_after_a_fork_and_a_reset)
{
    run_staged("end-staged", _i);
}

START_TEST(fault_that_no_call_returned_is_reported_at_exit)
{
    struct child child = run_program(awkward("exit-faulted", _i));
    ASSERT_HOLDS(child.err, "CUDA_ERROR_ILLEGAL_ADDRESS");
}

START_TEST(old_driver_gives_the_same_results)
{
    struct child child = run_program((struct faults_run){.command = "run",
                                                         .workload = workloads[_i / 2].name,
                                                         .driver = old_drivers[_i % 2],
                                                         .variables = {"ASYNCFILL_MODE=overlap"}});
    ASSERT_HOLDS(child.err, "mode overlap");
}

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = faults_suite("process", &tests);
    tcase_add_loop_test(tests, exec_leaves_the_next_program_a_fresh_start, 0, 2);
    tcase_add_loop_test(tests, child_forked_among_threads_does_not_hang, 0, FORK_VARIANTS);
    tcase_add_loop_test(tests, exit_among_threads_does_not_hang, 0, 20);
    tcase_add_loop_test(tests, child_forked_among_staged_copies_does_not_hang, 0, FORK_VARIANTS);
    tcase_add_loop_test(tests, exit_among_staged_copies_does_not_hang, 0, 20);
    tcase_add_loop_test(tests, reset_leaves_staged_copies_on_another_device_alone, 0, 2);
    tcase_add_loop_test(tests, staging_goes_on_after_a_fork_and_a_reset, 0, 2);
    tcase_add_loop_test(tests, fault_that_no_call_returned_is_reported_at_exit, 0, 2);
    tcase_add_loop_test(tests, old_driver_gives_the_same_results, 0, 2 * workload_count);
    return suite;
}
