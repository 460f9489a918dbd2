/* Every way to the driver is hooked; where one cannot be, every wait is kept. */
#include "probe_output.h"

#include <string.h>

static const char *const programs[] = {"probe_link", "probe_dlsym", "probe_resolver"};
static const char *const chains[] = {"RESOLVERS=1",  "RESOLVERS=2",  "RESOLVERS=11",
                                     "RESOLVERS=12", "RESOLVERS=21", "RESOLVERS=222"};
static const char *const future_routes[] = {NULL, "RESOLVERS=2"};

START_TEST(each_build_of_the_program_is_hooked)
{
    struct probe_run run = {.program = programs[_i], .name = "loop"};
    assert_waits_skipped(run_output(run));
    run.variables[0] = "ASYNCFILL_MODE=off";
    assert_waits_kept(assert_transparent(run));
}

START_TEST(no_resolver_escapes)
{
    assert_waits_skipped(run_output((struct probe_run){
        .program = "probe_resolver", .name = "loop", .variables = {chains[_i]}}));
}

START_TEST(old_driver_works_with_immediate_binding)
{
    const char *output =
        run_output((struct probe_run){.program = programs[_i % 2],
                                      .name = "loop",
                                      .driver = _i / 2 ? "tests/sim/12" : "tests/sim/old",
                                      .variables = {"LD_BIND_NOW=1"}});
    ck_assert_int_eq(fact_of(output, "total"), LOOP_TOTAL);
}

START_TEST(per_thread_and_legacy_forms_share_a_process)
{
    const char *output =
        run_output((struct probe_run){.program = "probe_resolver", .name = "per_thread"});
    ck_assert_int_eq(fact_of(output, "per_thread_calls"), LOOP_STEPS);
    ck_assert_int_eq(fact_of(output, "per_thread_total"), LOOP_TOTAL);
    ck_assert_int_lt(fact_of(output, "barriers"), LOOP_STEPS / 2);
    assert_waits_skipped(output);
}

START_TEST(driver_that_uses_dlsym_does_not_recurse)
{
    const char *inner = build_variable("INNER_DRIVER", "tests/sim/libcuda.so.1");
    const char *output = run_output((struct probe_run){.program = programs[_i],
                                                       .name = "loop",
                                                       .driver = "tests/hook/forwarding",
                                                       .variables = {inner}});
    assert_waits_skipped(output);
}

START_TEST(unknown_function_pays_first)
{
    const char *output = run_output(
        (struct probe_run){.name = "unknown_progress", .variables = {future_routes[_i]}});
    assert_paid(output);
    ck_assert_int_eq(fact_of(output, "error_passed_on"), 1);
}

START_TEST(unknown_function_keeps_its_arguments)
{
    const char *output = run_output(
        (struct probe_run){.name = "unknown_arguments", .variables = {future_routes[_i]}});
    assert_paid(output);
    ck_assert_int_eq(fact_of(output, "wrong"), 0);
}

static const struct probe_run bypasses[] = {
    {.program = "probe_future", .name = "loop"},
    {.name = "plugin_import"},
    {.name = "private_table"},
#ifndef SANITIZED /* the sanitizers refuse RTLD_DEEPBIND */
    {.name = "plugin_deepbind"},
#endif
};

START_TEST(way_round_the_hooks_keeps_every_wait)
{
    const char *output = run_output(bypasses[_i]);
    assert_waits_kept(output);
    if (strstr(bypasses[_i].name, "plugin"))
        assert_paid(output);
}

START_TEST(ordinary_plugin_is_no_way_round)
{
    assert_waits_skipped(run_output((struct probe_run){.name = "plugin_local"}));
}

/* Even `order`s put the library first. */
static const char *run_beside(const char *program, const char *other, int order)
{
    struct probe_run run = {.program = program, .name = "loop"};
    run.preloads[order % 2] = LIBRARY;
    run.preloads[1 - order % 2] = other;
    const char *output = run_output(run);
    ck_assert_int_eq(fact_of(output, "total"), LOOP_TOTAL);
    return output;
}

START_TEST(second_preload_still_sees_driver_calls)
{
    const char *output = run_beside("probe_link", "tests/hook/libhook_call_interposer.so", _i);
    ck_assert_int_ge(fact_of(output, "interposed"), LOOP_STEPS);
    if (_i == 0)
        assert_waits_skipped(output);
}

START_TEST(second_preload_still_sees_lookups)
{
    const char *output =
        run_beside(programs[1 + _i / 2], "tests/hook/libhook_dlsym_interposer.so", _i);
    ck_assert_int_gt(fact_of(output, "interposed"), 0);
}

void add_route_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_build_of_the_program_is_hooked, 0, COUNT(programs));
    tcase_add_loop_test(tests, no_resolver_escapes, 0, COUNT(chains));
    tcase_add_loop_test(tests, old_driver_works_with_immediate_binding, 0, 4);
    tcase_add_test(tests, per_thread_and_legacy_forms_share_a_process);
    tcase_add_loop_test(tests, driver_that_uses_dlsym_does_not_recurse, 0, COUNT(programs));
    tcase_add_loop_test(tests, unknown_function_pays_first, 0, COUNT(future_routes));
    tcase_add_loop_test(tests, unknown_function_keeps_its_arguments, 0, COUNT(future_routes));
    tcase_add_loop_test(tests, way_round_the_hooks_keeps_every_wait, 0, COUNT(bypasses));
    tcase_add_test(tests, ordinary_plugin_is_no_way_round);
    tcase_add_loop_test(tests, second_preload_still_sees_driver_calls, 0, 2);
    tcase_add_loop_test(tests, second_preload_still_sees_lookups, 0, 4);
}
