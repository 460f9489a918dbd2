/* A suite passes only if all of it ran. This one runs itself, told how to behave. */
#include "harness/suite.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *variables[2];
    int status;
} cases[] = {
    {{"BEHAVIOUR=pass"}, 0},
    {{"BEHAVIOUR=skip"}, 77},
    {{"BEHAVIOUR=skip and fail"}, 1},
    {{"BEHAVIOUR=pass", "CK_RUN_CASE=misspelt"}, 1},
};

static const char *behaviour;

START_TEST(behave_as_told)
{
    if (strstr(behaviour, "skip"))
        test_skip("a part");
    ck_assert(!strstr(behaviour, "fail"));
}

START_TEST(the_status_tells_what_ran)
{
    struct launch_spec launch = {.arguments = {build_path("tests/bin/test_verdicts")},
                                 .variables = {cases[_i].variables[0], cases[_i].variables[1]}};
    ck_assert_int_eq(run_child(&launch).status, cases[_i].status);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("verdicts");
    TCase *tests = add_case(suite, "verdicts", 120);
    behaviour = getenv("BEHAVIOUR");
    if (behaviour)
        tcase_add_test(tests, behave_as_told);
    else
        tcase_add_loop_test(tests, the_status_tells_what_ran, 0, COUNT(cases));
    return suite;
}
