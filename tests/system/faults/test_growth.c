#include "program_output.h"

/* The allocator's slack. The run makes a million allocations and as many streams, so keeping as
 * little as a pointer for each would take several times this. */
enum {
    SLACK = 1 << 20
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

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = faults_suite("growth", &tests);
    tcase_add_loop_test(tests, ten_million_calls_take_no_more_memory_than_one_million, 0, 2);
    return suite;
}
