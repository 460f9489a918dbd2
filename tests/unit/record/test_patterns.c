#include "harness/suite.h"
#include "record/pattern.h"

#include <string.h>

static const struct {
    const char *text;
    struct pattern expected;
} accepted[] = {
    {"kind:free", {FINDING_FREE, FIELD_ANY, NULL, 0, 0, 0, 1, NULL}},
    {"\xef\xbb\xbfKind: Blocking_Copy\r\n",
     {FINDING_BLOCKING_COPY, FIELD_ANY, NULL, 0, 0, 0, 1, NULL}},
    {"\r\n\r# why\n\tmodule:lib*.so  # note",
     {FINDING_COUNT, FIELD_MODULE, "lib*.so", 0, 0, 0, 4, NULL}},
    {"kind:SYNC function:f::{lambda#1}",
     {FINDING_SYNC, FIELD_FUNCTION, "f::{lambda#1}", 0, 0, 0, 1, NULL}},
    {"function:int file::read(int)",
     {FINDING_COUNT, FIELD_FUNCTION, "int file::read(int)", 0, 0, 0, 1, NULL}},
    {"file:my code/a.cu:42\xc2\xa0",
     {FINDING_COUNT, FIELD_FILE, "my code/a.cu", 42, 0, 0, 1, NULL}},
    {"file:\"a:b.cu\"", {FINDING_COUNT, FIELD_FILE, "a:b.cu", 0, 0, 0, 1, NULL}},
    {"range:ab12:10-2F", {FINDING_COUNT, FIELD_RANGE, "ab12", 0, 0x10, 0x2f, 1, NULL}},
};

START_TEST(lines_are_read_as_people_write_them)
{
    struct patterns patterns;
    const struct pattern *expected = &accepted[_i].expected;
    ck_assert_msg(patterns_parse(&patterns, accepted[_i].text, strlen(accepted[_i].text)), "%s",
                  patterns.error);
    ck_assert_uint_eq(patterns.count, 1);
    const struct pattern *read = patterns.items;
    ck_assert(read->finding == expected->finding && read->field == expected->field);
    ck_assert_pstr_eq(read->text, expected->text);
    ck_assert(read->line == expected->line && read->begin == expected->begin &&
              read->end == expected->end && read->number == expected->number);
    patterns_free(&patterns);
}

static const char *const refused[][2] = {
    {"kind:fre", "line 1: \"fre\": the kinds are race, blocking-copy,"},
    {"\nsolve", "line 2: \"solve\": expected kind:KIND"},
    {"function:", "expected kind:KIND"},
    {"kind:free kind:sync", "expected kind:KIND"},
    {"function:f kind:free", "a kind first"},
    {"file:a.cu function:f", "a kind first"},
    {"range:ab:10", "range:ID:BEGIN-END"},
    {"range:ab:0-10000000000000000", "range:ID:BEGIN-END"},
};

START_TEST(a_bad_line_is_named)
{
    struct patterns patterns;
    ck_assert(!patterns_parse(&patterns, refused[_i][0], strlen(refused[_i][0])));
    ck_assert_msg(strstr(patterns.error, refused[_i][1]), "%s", patterns.error);
    patterns_free(&patterns);
}

START_TEST(a_bad_file_is_refused_at_once)
{
    static const char *const files[][2] = {
        {"/dev/zero", "larger than"}, {"/", "directory"}, {"/proc/self/cmdline", "UTF-16"}};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        struct patterns patterns;
        ck_assert(!patterns_load(&patterns, files[i][0]));
        ck_assert_msg(strstr(patterns.error, files[i][1]), "%s", patterns.error);
        patterns_free(&patterns);
    }
}

START_TEST(globs_match_whole_names_and_the_ends_of_paths)
{
    ck_assert(glob_matches("a*c?e*", "abbcde") && glob_matches("operator[]", "operator[]"));
    ck_assert(!glob_matches("solve", "solver") && !glob_matches("a*b", "abc"));
    ck_assert(glob_matches_path("src/*.cu", "/home/x/src/a.cu") && glob_matches_path("/a", "/a"));
    ck_assert(!glob_matches_path("a.cu", "/src/data.cu"));
}

Suite *test_suite(void)
{
    TCase *tests = tcase_create("patterns");
    tcase_add_loop_test(tests, lines_are_read_as_people_write_them, 0, COUNT(accepted));
    tcase_add_loop_test(tests, a_bad_line_is_named, 0, COUNT(refused));
    tcase_add_test(tests, a_bad_file_is_refused_at_once);
    tcase_add_test(tests, globs_match_whole_names_and_the_ends_of_paths);
    Suite *suite = suite_create("patterns");
    suite_add_tcase(suite, tests);
    return suite;
}
