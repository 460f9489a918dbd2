#include "program_output.h"

/* The allocator's slack. The run makes a million allocations and as many streams, so keeping as
 * little as a pointer for each would take several times this. */
enum {
    SLACK = 1 << 20,
    CAP = 4 << 20
};

START_TEST(ten_million_calls_take_no_more_memory_than_one_million)
{
    struct child child = run_program(
        (struct faults_run){.command = "soak",
                            .records = _i,
                            .variables = {_i ? "ASYNCFILL_MODE=overlap" : "ASYNCFILL_MODE=safe",
                                          "ASYNCFILL_TIMELINE_MAX=100000"}});
    const char *out = child.out;
    ck_assert_int_le(fact_of(out, "mapped_late"), fact_of(out, "mapped_early") + SLACK);
    ck_assert_int_le(fact_of(out, "resident_late"), fact_of(out, "resident_early") + SLACK);
    ck_assert_int_gt(summary_rewritten(child.err, "uploads"), 500000);
    ck_assert_int_gt(summary_rewritten(child.err, "frees"), 500000);
}

/* What the caches hold differs from moment to moment, by no more than their caps. */
START_TEST(a_million_random_sizes_take_no_more_memory_than_the_first_tenth)
{
    struct child child = run_program(
        (struct faults_run){.command = "soak-sizes",
                            .variables = {"ASYNCFILL_CACHE_MAX=4M", "ASYNCFILL_PINNED_MAX=4M"}});
    const char *out = child.out;
    ck_assert_int_le(fact_of(out, "resident_late"), fact_of(out, "resident_early") + 2LL * CAP);
    ck_assert_int_le(fact_of(out, "device_late"), fact_of(out, "device_early") + CAP);
    ck_assert_int_gt(summary_rewritten(child.err, "allocations"), 500000);
    ck_assert_int_gt(summary_rewritten(child.err, "pinning calls"), 500000);
}

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = faults_suite("growth", &tests);
    tcase_add_loop_test(tests, ten_million_calls_take_no_more_memory_than_one_million, 0, 2);
    tcase_add_test(tests, a_million_random_sizes_take_no_more_memory_than_the_first_tenth);
    return suite;
}
