/* Stacks through the real static runtime, nvcc's launch stubs and Thrust. */
#include "system/report/records.h"

#include <stdlib.h>

static json_t *report_on(const char *path)
{
    const char *libraries = getenv("LD_LIBRARY_PATH");
    ck_assert_int_eq(
        record(WORDS(path), WORDS(pool_format("LD_LIBRARY_PATH=%s", libraries ? libraries : ""))),
        0);
    return command_json(WORDS("report", "--format=json", "--no-times", "run.rec"));
}

static json_t *expect_call(json_t *report, const char *tag, const char *call)
{
    json_t *site = site_on_line(report, line_of("real.cu", tag));
    ck_assert_msg(strcmp(text_at(site, "call"), call) == 0, "no %s at @%s in: %.3000s", call, tag,
                  command(WORDS("report", "--top=0", "run.rec")).out);
    return site;
}

START_TEST(calls_are_spelled_as_the_user_wrote_them)
{
    json_t *report = report_on(program("nvcc/report-real"));
    ck_assert_int_eq(count_at(expect_call(report, "symbol", "cudaMemcpyToSymbol"), "calls"), 5);
    ck_assert(finding_of(expect_call(report, "launch", "solver::advance<<<>>>"), "barrier"));
    expect_call(report, "reduce", "thrust::reduce");
    json_t *race = finding_of(expect_call(report, "write", "cudaMemset"), "race");
    ck_assert_int_eq(count_at(json_object_get(race, "use"), "line"), line_of("real.cu", "use"));
    ck_assert_int_eq(count_at(report, "races"), 1);
}

#if defined(__x86_64__)
START_TEST(the_runtime_is_found_without_symbols)
{
    ck_assert_int_eq(record(WORDS("strip", "-o", "app", program("nvcc/report-real")), NULL), 0);
    report_on("./app");
    ASSERT_HOLDS(command(WORDS("report", "--top=0", "run.rec")).out,
                 "cudaMemcpyToSymbol at app+0x");
}
#endif

Suite *test_suite(void)
{
    if (!have_gpu())
        return NULL;
    TCase *tests = NULL;
    Suite *suite = report_suite("reports on a GPU", &tests);
    tcase_add_test(tests, calls_are_spelled_as_the_user_wrote_them);
#if defined(__x86_64__)
    tcase_add_test(tests, the_runtime_is_found_without_symbols);
#endif
    return suite;
}
