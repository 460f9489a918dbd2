/* The scenarios on the real driver, which keeps the simulated one honest. */
#include "harness/suite.h"
#include "system/scenarios/suite/plan.h"

START_TEST(scenarios_pass_on_the_gpu)
{
    ck_assert_uint_eq(plan_run(true), 0);
}

Suite *test_suite(void)
{
    if (!have_gpu())
        return NULL;
    Suite *suite = suite_create("scenarios on a GPU");
    TCase *all = add_case(suite, "all", 600);
    tcase_add_test(all, scenarios_pass_on_the_gpu);
    return suite;
}
