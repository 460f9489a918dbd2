/* dlsym and cuGetProcAddress answer as they would without the library. */
#include "probe_output.h"

#include <string.h>

/* The second has unoptimised hooks, where the compiler makes no tail calls of its own accord. */
static const char *const builds[] = {LIBRARY, "tests/droppable/libasyncfill.so"};
static const char *const drivers[] = {"tests/sim", "tests/sim/12", "tests/sim/old"};

START_TEST(next_is_relative_to_the_caller)
{
    const char *output = run_output((struct probe_run){.name = "next", .preloads = {builds[_i]}});
    ck_assert_int_eq(fact_of(output, "right"), LOOKUP_THREADS);
}

START_TEST(default_scope_is_the_callers)
{
    const char *output =
        assert_transparent((struct probe_run){.name = "default", .preloads = {builds[_i]}});
    ck_assert_ptr_nonnull(strstr(output, "from the plugin: libhook_lookalike.so"));
    ck_assert_ptr_nonnull(strstr(output, "from the program: null"));
#ifndef SANITIZED /* their own dlopen changes the caller */
    ck_assert_int_eq(fact_of(output, "opened_from_the_plugin"), 1);
#endif
}

START_TEST(names_that_look_like_the_drivers_are_untouched)
{
    const char *output = assert_transparent((struct probe_run){.name = "prefix"});
    ck_assert_ptr_null(strstr(output, "null"));
}

START_TEST(no_symbol_is_invented)
{
    assert_transparent((struct probe_run){.name = "invented", .driver = drivers[_i]});
}

START_TEST(every_name_version_and_flag_reaches_its_entry)
{
    const char *output = assert_transparent((struct probe_run){.name = "versions"});
    ck_assert_ptr_null(strstr(output, "MISSED"));
    ck_assert_ptr_nonnull(strstr(output, "cuMemcpyHtoD_v2_ptds: reached"));
}

START_TEST(dlerror_holds_only_the_programs_errors)
{
    const char *programs[] = {"probe_dlsym", "probe_link"};
    const char *output = assert_transparent((struct probe_run){
        .program = programs[_i % 2], .name = "errors", .driver = drivers[_i / 2]});
    ck_assert_int_eq(fact_of(output, "after_first_call"), 0);
}

void add_lookup_tests(TCase *tests)
{
    tcase_add_loop_test(tests, next_is_relative_to_the_caller, 0, COUNT(builds));
    tcase_add_loop_test(tests, default_scope_is_the_callers, 0, COUNT(builds));
    tcase_add_test(tests, names_that_look_like_the_drivers_are_untouched);
    tcase_add_loop_test(tests, no_symbol_is_invented, 0, COUNT(drivers));
    tcase_add_test(tests, every_name_version_and_flag_reaches_its_entry);
    tcase_add_loop_test(tests, dlerror_holds_only_the_programs_errors, 0, 2 * COUNT(drivers));
}
