#include "probe_output.h"

enum {
    START_UP_WAITS = 3 /* that the library may spend on itself */
};

const char *run_output(struct probe_run run)
{
    struct launch_spec launch = {.variables = {run.variables[0], run.variables[1]},
                                 .libraries = {run.driver ? run.driver : SIM_DRIVER, "tests/hook"},
                                 .seconds = RUN_SECONDS};
    if (!run.bare) {
        launch.preloads[0] = run.preloads[0] ? run.preloads[0] : LIBRARY;
        launch.preloads[1] = run.preloads[1];
    }
    launch_add(&launch, "%s/tests/hook/%s", build_root(),
               run.program ? run.program : "probe_dlsym");
    launch.arguments[1] = run.name;
    struct child child = run_to_success(&launch);
    if (run.says)
        ASSERT_HOLDS(child.err, run.says);
    return child.out;
}

const char *assert_transparent(struct probe_run run)
{
    const char *preloaded = run_output(run);
    run.bare = true;
    const char *bare = run_output(run);
    size_t line = 0;
    for (size_t i = 0; bare[i] || preloaded[i]; i++) {
        if (bare[i] != preloaded[i])
            ck_abort_msg("bare: %.*s\npreloaded: %.*s", (int)strcspn(bare + line, "\n"),
                         bare + line, (int)strcspn(preloaded + line, "\n"), preloaded + line);
        if (bare[i] == '\n')
            line = i + 1;
    }
    return preloaded;
}

void assert_waits_skipped(const char *output)
{
    ck_assert_int_eq(fact_of(output, "total"), LOOP_TOTAL);
    ck_assert_int_le(fact_of(output, "waits"), START_UP_WAITS);
}

/* The first upload has nothing to wait for. */
void assert_waits_kept(const char *output)
{
    ck_assert_int_eq(fact_of(output, "total"), LOOP_TOTAL);
    ck_assert_int_ge(fact_of(output, "waits"), LOOP_STEPS - 1);
}

/* Without the library, only the upload itself can be unfinished when it returns. */
void assert_paid(const char *output)
{
    ck_assert_int_gt(fact_of(output, "queued"), KERNELS_AHEAD);
    ck_assert_int_le(fact_of(output, "seen"), 1);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("hook");
    TCase *tests = add_case(suite, "hook", 4 * RUN_SECONDS);
    add_binary_tests(tests);
    add_lookup_tests(tests);
    add_route_tests(tests);
    add_loader_tests(tests);
    add_lifetime_tests(tests);
    return suite;
}
