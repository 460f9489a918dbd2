/* A suite passes only if all of it ran. This one runs itself, with an act to put on. */
#include "harness/suite.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *variables[2];
    int status;
} acts[] = {
    {{"VERDICT_ACT=pass"}, 0},
    {{"VERDICT_ACT=skip"}, 77},
    {{"VERDICT_ACT=skip and fail"}, 1},
    {{"VERDICT_ACT=pass", "CK_RUN_CASE=misspelt"}, 1},
};

static const char *act;

START_TEST(put_on_the_act)
{
    if (strstr(act, "skip"))
        test_skip("a part");
    ck_assert(!strstr(act, "fail"));
}
END_TEST

START_TEST(the_status_tells_what_ran)
{
    struct launch launch = {.arguments = {build_path("tests/bin/test_verdicts")},
                            .variables = {acts[_i].variables[0], acts[_i].variables[1]}};
    ck_assert_int_eq(run_child(&launch).status, acts[_i].status);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("verdicts");
    TCase *tests = add_case(suite, "verdicts", 120);
    act = getenv("VERDICT_ACT");
    if (act)
        tcase_add_test(tests, put_on_the_act);
    else
        tcase_add_loop_test(tests, the_status_tells_what_ran, 0, sizeof acts / sizeof *acts);
    return suite;
}
