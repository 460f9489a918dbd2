/* What a report says of held calls, and that they change nothing else in it. */
#include "records.h"

#include <string.h>

/* No run is ended by the timer, so every count is exact. */
static void record_part(const char *part, const char *file, bool batches)
{
    ck_assert_int_eq(record(WORDS(program("legacy"), part),
                            WORDS("ASYNCFILL_MODE=safe", pool_format("ASYNCFILL_OUTPUT=%s", file),
                                  pool_format("ASYNCFILL_BATCHING=%d", batches),
                                  "ASYNCFILL_BATCH_AFTER=0", "ASYNCFILL_BATCH_DELAY=1000000")),
                     0);
}

static json_t *report_on(const char *path)
{
    return command_json(WORDS("report", "--format=json", path));
}

static void expect_end(json_t *batched, size_t index, const char *tag, int runs)
{
    json_t *end = item_at(batched, "run_ends", index);
    ck_assert_int_eq(count_at(end, "line"), line_of("legacy.c", tag));
    ck_assert_int_eq(count_at(end, "runs"), runs);
}

START_TEST(held_calls_are_counted_as_the_library_counts_them)
{
    struct launch_spec launch = {.arguments = {program("legacy"), "runs"},
                                 .variables = {"ASYNCFILL_OUTPUT=run.rec", "ASYNCFILL_BATCHING=1",
                                               "ASYNCFILL_BATCH_AFTER=0", "ASYNCFILL_LOG=summary"},
                                 .preloads = {LIBRARY},
                                 .libraries = {SIM_DRIVER}};
    const char *summary = run_child(&launch).err;
    json_t *batched = json_object_get(report_on("run.rec"), "batched");
    json_t *launches = json_object_get(json_object_get(batched, "operations"), "launch");
    json_t *memsets = json_object_get(json_object_get(batched, "operations"), "memset");
    ASSERT_HOLDS(summary, pool_format("batched %lld calls", count_at(batched, "calls")));
    ck_assert_int_eq(count_at(launches, "calls") + count_at(memsets, "calls"),
                     count_at(batched, "calls"));
    ck_assert(count_at(launches, "of") == 300 && count_at(memsets, "of") == 300);
    ck_assert(count_at(launches, "calls") > 290 && count_at(memsets, "calls") > 290);
}

START_TEST(the_ends_of_runs_are_ranked_over_all_processes)
{
    record_part("runs", "a.rec", true);
    record_part("runs", "b.rec", true);
    json_t *batched = json_object_get(report_on("."), "batched");
    expect_end(batched, 0, "common", 8);
    expect_end(batched, 1, "rare", 4);
    ck_assert_str_eq(text_at(item_at(batched, "run_ends", 0), "operation"), "download");
}

START_TEST(text_and_html_say_the_same)
{
    static const char *const formats[] = {"--format=text", "--format=html"};
    record_part("runs", "run.rec", true);
    const char *text = command(WORDS("report", formats[_i], "--top=1", "run.rec")).out;
    ASSERT_HOLDS(text, " of 300 kernel launches, ");
    ASSERT_HOLDS(text, "Calls that ended a batched run");
    ASSERT_HOLDS(text, pool_format("cudaMemcpy at legacy.c:%d in runs (4 runs)",
                                   line_of("legacy.c", "common")));
    ASSERT_LACKS(text, "(2 runs)");
}

START_TEST(nothing_is_said_where_nothing_was_held)
{
    record_part("runs", "run.rec", false);
    const char *path = _i ? program("version1.rec") : "run.rec";
    json_t *batched = json_object_get(report_on(path), "batched");
    ck_assert(batched && count_at(batched, "calls") == 0 && !item_at(batched, "run_ends", 0));
    ASSERT_LACKS(command(WORDS("report", path)).out, "atched ");
}

START_TEST(a_held_launch_stays_a_launch)
{
    record_part("runs", "run.rec", true);
    json_t *report = report_on("run.rec");
    json_t *item = NULL;
    for (size_t i = 0; (item = item_at(report, "sites", i)); i++)
        ck_assert(strcmp(text_at(item, "operation"), "launch") != 0 ||
                  item_at(item, "findings", 0));
    json_t *trace = command_json(WORDS("report", "--format=trace", "run.rec"));
    for (size_t i = 0; (item = item_at(trace, "traceEvents", i)); i++)
        if (strstr(text_at(item, "name"),
                   pool_format("legacy.c:%d ", line_of("legacy.c", "launch"))))
            ck_assert_str_ne(text_at(item, "cat"), "rewritten");
}

static json_int_t barriers_in(json_t *report)
{
    json_int_t calls = 0;
    json_t *site = NULL;
    for (size_t i = 0; (site = item_at(report, "sites", i)); i++)
        calls += count_at(finding_of(site, "barrier"), "calls");
    return calls;
}

START_TEST(totals_and_findings_are_those_of_a_direct_run)
{
    record_part("stretches", "direct.rec", false);
    record_part("stretches", "held.rec", true);
    json_t *direct = report_on("direct.rec");
    json_t *held = command_json(
        WORDS("report", "--format=json", "--error-exitcode=3", "--threshold=100s", "held.rec"));
    ck_assert_int_gt(count_at(json_object_get(held, "batched"), "calls"), 200);
    ck_assert_int_eq(count_at(held, "calls"), count_at(direct, "calls"));
    ck_assert_int_gt(barriers_in(direct), 0);
    ck_assert_int_eq(barriers_in(held), barriers_in(direct));
}

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = report_suite("batching", &tests);
    tcase_add_test(tests, held_calls_are_counted_as_the_library_counts_them);
    tcase_add_test(tests, the_ends_of_runs_are_ranked_over_all_processes);
    tcase_add_loop_test(tests, text_and_html_say_the_same, 0, 2);
    tcase_add_loop_test(tests, nothing_is_said_where_nothing_was_held, 0, 2);
    tcase_add_test(tests, a_held_launch_stays_a_launch);
    tcase_add_test(tests, totals_and_findings_are_those_of_a_direct_run);
    return suite;
}
