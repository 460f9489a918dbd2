/* glibc's own dlsym, dlvsym, dlopen and dlmopen are no way round the hooks. */
#include "probe_output.h"

static const char *const routes[] = {
    "ROUTE=libdl",
#if __GLIBC_PREREQ(2, 34)
    "ROUTE=libc",
#endif
    "ROUTE=later_library",  "ROUTE=twice",
    "ROUTE=own_dlvsym",     "ROUTE=version_default",
    "ROUTE=version_next",   "ROUTE=version_libdl",
    "ROUTE=driver_version", "ROUTE=global_driver_version",
};

static const char *const companions[] = {NULL, "tests/hook/libhook_dlsym_interposer.so"};

START_TEST(program_stays_hooked)
{
    assert_waits_skipped(run_output((struct probe_run){.program = "probe_glibc",
                                                       .name = "loop",
                                                       .driver = "tests/hook/versioned",
                                                       .preloads = {LIBRARY, companions[_i % 2]},
                                                       .variables = {routes[_i / 2]}}));
}

START_TEST(answers_are_glibcs)
{
    const char *output = assert_transparent((struct probe_run){.name = "glibc"});
    ck_assert_int_eq(fact_of(output, "next_from_a_layer"), 1);
    ck_assert_int_eq(fact_of(output, "wrong_version"), 0);
}

START_TEST(nothing_follows_a_library_behind_glibc)
{
    const char *output = run_output((struct probe_run){.name = "behind_glibc"});
    ck_assert_int_eq(fact_of(output, "found"), 0);
    assert_waits_skipped(output);
}

START_TEST(drivers_dlopen_is_left_alone_behind_an_interposer)
{
    assert_waits_skipped(run_output((struct probe_run){
        .name = "loop",
        .driver = "tests/hook/forwarding",
        .preloads = {LIBRARY, "tests/hook/libhook_dlopen_interposer.so"},
        .variables = {build_variable("INNER_DRIVER", "tests/sim/libcuda.so.1")}}));
}

static const struct {
    const char *name, *cause;
} escapes[] = {
    {"plugin_next", "looked up glibc's own dlsym"},
    {"plugin_private", "linked to glibc's private _dl_sym"},
#ifndef SANITIZED /* the sanitizers refuse RTLD_DEEPBIND, and a second copy of their runtime */
    {"glibc_deepbind", "opened with RTLD_DEEPBIND"},
    {"base_deepbind", "opened with RTLD_DEEPBIND"},
    {"new_namespace", "opened in another namespace"},
#endif
};

START_TEST(escape_keeps_every_wait_and_says_why)
{
    const char *output =
        run_output((struct probe_run){.name = escapes[_i].name, .says = escapes[_i].cause});
    assert_paid(output);
    assert_waits_kept(output);
}

START_TEST(dlmopen_in_the_programs_namespace_is_dlopen)
{
    const char *output = run_output((struct probe_run){.name = "base_local"});
    assert_paid(output);
    assert_waits_skipped(output);
}

void add_loader_tests(TCase *tests)
{
    tcase_add_loop_test(tests, program_stays_hooked, 0, COUNT(companions) * COUNT(routes));
    tcase_add_test(tests, answers_are_glibcs);
    tcase_add_test(tests, nothing_follows_a_library_behind_glibc);
    tcase_add_test(tests, drivers_dlopen_is_left_alone_behind_an_interposer);
    tcase_add_loop_test(tests, escape_keeps_every_wait_and_says_why, 0, COUNT(escapes));
    tcase_add_test(tests, dlmopen_in_the_programs_namespace_is_dlopen);
}
