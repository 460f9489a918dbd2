/* Suppressions, exclusions, exit codes and diff. */
#include "records.h"

#include "report/commands.h"

/* What each leaves of the two copies, @upload and @to. */
static const struct {
    const char *pattern, *tag;
    bool upload, to;
} patterns[] = {
    {"kind:free", NULL, true, true},
    {"\xef\xbb\xbf\r\n# copies\r\nKIND:Blocking-Copy\r\n", NULL, false, false},
    {"function:cudaSend*", NULL, false, true},
    {"function:send_inlined", NULL, true, false},
    {"function:copies", NULL, false, false},
    {"function:cudaMemcpyToSymbol", NULL, true, false},
    {"kind:free function:copies", NULL, true, true},
    {"kind:blocking-copy file:programs/legacy.c", NULL, false, false},
    {"file:legacy.c", "upload", false, true},
    {"file:legacy.c", "inliner", true, false},
    {"file:other.c", NULL, true, true},
    {"module:legacy", NULL, false, false},
};

static void write_pattern(int index)
{
    const char *tag = patterns[index].tag;
    write_text("patterns",
               tag ? pool_format("%s:%d", patterns[index].pattern, line_of("legacy.c", tag))
                   : patterns[index].pattern);
}

START_TEST(patterns_suppress_findings)
{
    write_pattern(_i);
    record(WORDS(program("legacy"), "copies"), NULL);
    json_t *report =
        command_json(WORDS("report", "--format=json", "--suppressions", "patterns", "run.rec"));
    ck_assert_int_eq(site_tagged(report, "upload") != NULL, patterns[_i].upload);
    ck_assert_int_eq(site_tagged(report, "to") != NULL, patterns[_i].to);
    ck_assert_int_ge(count_at(report, "suppressed_calls"),
                     6LL * (!patterns[_i].upload + !patterns[_i].to));
}

static json_int_t excluded_at(json_t *report, const char *tag)
{
    return count_at(json_object_get(site_tagged(report, tag), "outcomes"), "excluded");
}

START_TEST(the_same_patterns_exclude_call_sites)
{
    write_pattern(_i);
    ck_assert(report_write_exclusions("patterns", program("legacy"), "resolved"));
    record(WORDS(program("legacy"), "copies"),
           WORDS("ASYNCFILL_MODE=safe", "ASYNCFILL_EXCLUDE=resolved"));
    json_t *report = command_json(WORDS("report", "--format=json", "run.rec"));
    ck_assert_int_eq(excluded_at(report, "upload"), patterns[_i].upload ? 0 : 6);
    ck_assert_int_eq(excluded_at(report, "to"), patterns[_i].to ? 0 : 6);
}

START_TEST(exclusions_for_another_build_cover_the_whole_module)
{
    write_text("patterns", "function:send_inlined");
    copy_file(program("edited"), "my app");
    ck_assert(report_write_exclusions("patterns", "./my app", "resolved"));
    copy_file(program("legacy"), "my app");
    record(WORDS("./my app", "copies"), WORDS("ASYNCFILL_MODE=safe", "ASYNCFILL_EXCLUDE=resolved"));
    json_t *report = command_json(WORDS("report", "--format=json", "run.rec"));
    ck_assert(excluded_at(report, "upload") == 6 && excluded_at(report, "to") == 6);
}

START_TEST(a_slip_in_exclude_costs_no_file)
{
    write_text("patterns", "function:send_inlined");
    write_text("resolved", "good");
    copy_file(program("legacy"), "app");
    ck_assert(!report_write_exclusions("patterns", "./typo", "resolved"));
    ck_assert(!report_write_exclusions("patterns", "./app", "patterns"));
    ck_assert(!report_write_exclusions("patterns", program("legacy"), "app"));
    size_t size = 0;
    ASSERT_HOLDS(read_file("resolved", &size), "good");
    ASSERT_HOLDS(read_file("patterns", &size), "function:send_inlined");
    ASSERT_HOLDS(read_file("app", &size), "ELF");
}

START_TEST(a_gate_that_checked_nothing_does_not_pass)
{
    ck_assert_int_eq(command(WORDS("run", "true")).status, 0);
    ck_assert_int_eq(command(WORDS("run", "--error-exitcode=9", "true")).status, 1);
    ck_assert_int_eq(command(WORDS("run", "--error-exitcode=9", "--no-report", "true")).status, 2);

    record(WORDS(program("legacy"), "copies"), NULL);
    write_text("empty.rec", "");
    struct child folder = command(WORDS("report", "."));
    ASSERT_HOLDS(folder.err, "empty.rec");
    ck_assert_int_eq(folder.status, 1);

    size_t size = 0;
    write_file("cut.rec", read_file("run.rec", &size), 200);
    struct child cut = command(WORDS("report", "--error-exitcode=9", "cut.rec"));
    ASSERT_LACKS(cut.out, "Nothing to gain");
    ck_assert_int_eq(cut.status, 1);
}

START_TEST(the_exit_code_follows_the_threshold)
{
    record(WORDS(program("legacy"), "copies"), NULL);
    ck_assert_int_eq(command(WORDS("report", "--threshold=0", "run.rec")).status, 0);
    ck_assert_int_eq(
        command(WORDS("report", "--error-exitcode=9", "--threshold=0", "run.rec")).status, 9);
    ck_assert_int_eq(
        command(WORDS("report", "--error-exitcode=9", "--threshold=9min", "run.rec")).status, 0);
    ck_assert_int_eq(command(WORDS("report", "--error-exitcode=9", "--no-times", "run.rec")).status,
                     9);
    write_text("all", "module:*");
    struct child child = command(
        WORDS("report", "--error-exitcode=9", "--no-times", "--suppressions=all", "run.rec"));
    ck_assert_int_eq(child.status, 0);
    ASSERT_HOLDS(child.out, "Nothing to gain here");
}

START_TEST(a_race_fails_at_any_threshold)
{
    record(WORDS(program("legacy"), "race"), NULL);
    record(WORDS(program("legacy"), "ordered"), WORDS("ASYNCFILL_OUTPUT=good.rec"));
    ck_assert_int_eq(
        command(WORDS("report", "--error-exitcode=9", "--threshold=9min", "run.rec")).status, 9);
    struct child child =
        command(WORDS("diff", "--error-exitcode=9", "--threshold=9min", "good.rec", "run.rec"));
    ck_assert_int_eq(child.status, 9);
    ASSERT_HOLDS(child.out, "now races with");
    child = command(WORDS("diff", "--error-exitcode=9", "--threshold=9min", "run.rec", "good.rec"));
    ck_assert_int_eq(child.status, 0);
}

START_TEST(diff_follows_sites_whose_lines_moved)
{
    record(WORDS(program("legacy"), "copies", "others"), WORDS("ASYNCFILL_OUTPUT=a/"));
    record(WORDS(program("edited"), "copies", "copies", "barriers"), WORDS("ASYNCFILL_OUTPUT=b/"));
    json_t *diff = command_json(WORDS("diff", "--format=json", "--no-times", "a", "b"));
    json_t *top = item_at(diff, "sites", 0);
    ck_assert_int_gt(count_at(top, "line"), 1000);
    int seen = 0;
    for (size_t i = 0; (top = item_at(diff, "sites", i)); i++) {
        if (strcmp(text_at(top, "function"), "barriers") == 0)
            ck_assert_str_eq(text_at(top, "status"), "new");
        if (strcmp(text_at(top, "function"), "others") == 0)
            ck_assert_str_eq(text_at(top, "status"), "gone");
        seen += count_at(json_object_get(top, "before"), "calls") == 6 &&
                count_at(json_object_get(top, "after"), "calls") == 12;
    }
    ck_assert_int_eq(seen, 2);
    ck_assert(json_is_true(json_object_get(diff, "worse")));
}

static const struct {
    const char *arguments[5], *message;
    int status;
} mistakes[] = {
    {{"report"}, "needs a record", REPORT_USAGE},
    {{"report", "--formt=json", "run.rec"}, "'--formt=json' is not an option", REPORT_USAGE},
    {{"report", "--format=xml", "run.rec"}, "text, json, html or trace", REPORT_USAGE},
    {{"report", "run.rec", "--top"}, "needs a value", REPORT_USAGE},
    {{"report", "--output", "--error-exitcode=9", "run.rec"}, "needs a value", REPORT_USAGE},
    {{"report", "--output", "--", "run.rec"}, "needs a value", REPORT_USAGE},
    {{"report", "--no-times", "false", "run.rec"}, "takes no value", REPORT_USAGE},
    {{"diff", "--no-times=1", "run.rec", "run.rec"}, "takes no value", REPORT_USAGE},
    {{"report", "--top=-1", "run.rec"}, "--top takes 0 to", REPORT_USAGE},
    {{"report", "--error-exitcode=256", "run.rec"}, "0 to 255", REPORT_USAGE},
    {{"report", "--threshold=5", "run.rec"}, "with its unit", REPORT_USAGE},
    {{"report", "--threshold=1,5s", "run.rec"}, "with its unit", REPORT_USAGE},
    {{"report", "--threshold=1e400s", "run.rec"}, "with its unit", REPORT_USAGE},
    {{"report", "--binaries=run.rec", "run.rec"}, "takes a folder", REPORT_USAGE},
    {{"diff", "run.rec"}, "two runs", REPORT_USAGE},
    {{"diff", "--format=html", "run.rec", "run.rec"}, "text or json", REPORT_USAGE},
    {{"report", "absent"}, "absent: No such file", REPORT_FAILED},
    {{"report", "run.rec", "absent"}, "absent: No such file", REPORT_FAILED},
    {{"report", "/dev/zero"}, "not a regular file", REPORT_FAILED},
    {{"report", "--suppressions=run.rec", "run.rec"}, "binary", REPORT_FAILED},
    {{"report", "--output=run.rec", "run.rec"}, "would be lost", REPORT_FAILED},
    {{"report", "--output=/dev/full", "run.rec"}, "No space left", REPORT_FAILED},
    {{"report", "run.rec", "."}, "given twice", REPORT_OK},
};

START_TEST(a_mistake_is_named)
{
    copy_file(program("version1.rec"), "run.rec");
    struct child child = command(mistakes[_i].arguments);
    ASSERT_HOLDS(child.err, mistakes[_i].message);
    ck_assert_int_eq(child.status, mistakes[_i].status);
}

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = report_suite("options", &tests);
    const int pattern_count = sizeof patterns / sizeof *patterns;
    tcase_add_loop_test(tests, patterns_suppress_findings, 0, pattern_count);
    tcase_add_loop_test(tests, the_same_patterns_exclude_call_sites, 0, pattern_count);
    tcase_add_test(tests, a_slip_in_exclude_costs_no_file);
    tcase_add_test(tests, a_gate_that_checked_nothing_does_not_pass);
    tcase_add_test(tests, exclusions_for_another_build_cover_the_whole_module);
    tcase_add_test(tests, the_exit_code_follows_the_threshold);
    tcase_add_test(tests, a_race_fails_at_any_threshold);
    tcase_add_test(tests, diff_follows_sites_whose_lines_moved);
    tcase_add_loop_test(tests, a_mistake_is_named, 0, COUNT(mistakes));
    return suite;
}
