#include "probe_output.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    START_UP_WAITS = 3 /* that the library may spend on itself */
};

const char *run_output(struct run run)
{
    char program[PATH_MAX];
    char search[2 * PATH_MAX];
    char preload[2 * PATH_MAX] = "LD_PRELOAD=";
    snprintf(program, sizeof program, "%s/%s", build_path("tests/hook"),
             run.program ? run.program : "probe_dlsym");
    snprintf(search, sizeof search, "LD_LIBRARY_PATH=%s:%s",
             build_path(run.driver ? run.driver : "tests/sim"), build_path("tests/hook"));
    if (!run.bare)
        snprintf(preload, sizeof preload, "LD_PRELOAD=%s %s",
                 build_path(run.preloads[0] ? run.preloads[0] : LIBRARY),
                 run.preloads[1] ? build_path(run.preloads[1]) : "");

    static struct child latest[2];
    static size_t runs;
    struct child *child = &latest[runs++ % 2];
    child_free(child);
    *child = child_run((const char *[]){program, run.name, NULL},
                       (const char *[]){search, preload, run.variables[0], run.variables[1], NULL},
                       RUN_SECONDS);
    ck_assert_msg(child->status == 0, "%s %s %s %s: status %d\n%.1000s", search, preload, program,
                  run.name, child->status, child->err);
    ck_assert_msg(!run.says || strstr(child->err, run.says), "no \"%s\" in: %.1000s", run.says,
                  child->err);
    return child->out;
}

long long fact_of(const char *output, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = output; *line; line += strspn(line, "\n")) {
        if (strncmp(line, name, length) == 0 && line[length] && strchr("= ", line[length]))
            return strtoll(line + length + 1, NULL, 10);
        line += strcspn(line, "\n");
    }
    ck_abort_msg("no %s in: %.1000s", name, output);
    return 0;
}

const char *assert_transparent(struct run run)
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
    TCase *tests = tcase_create("hook");
    tcase_set_timeout(tests, 4 * RUN_SECONDS);
    add_binary_tests(tests);
    add_lookup_tests(tests);
    add_route_tests(tests);
    add_loader_tests(tests);
    add_lifetime_tests(tests);
    suite_add_tcase(suite, tests);
    return suite;
}
