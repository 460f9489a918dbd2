#include "harness/scratch.h"
#include "harness/suite.h"
#include "tune/compare.h"

#include <stdio.h>

/* '@' stands for a zero byte, which makes a file binary. */
static const struct {
    const char *bare[REFERENCES];
    const char *tested;
    const char *difference;
} cases[] = {
    {{"", "", ""}, "", NULL},
    {{"", "", ""}, "a", "at line 1"},
    {{"a\nb\n", "a\nb\n", "a\nb\n"}, "a\nc\n", "at line 2"},
    {{"a\nb\n", "a\nb\n", "a\nb\n"}, "a\n", "at line 2"},
    {{"a\n", "a\n", "a\n"}, "a", "at line 1"},
    {{"a\n", "a\n", "a\n"}, "asyncfill: a warning\na\n", NULL},

    {{"sum=4,t=0.1s", "sum=4,t=0.1s", "sum=4,t=0.2s"}, "sum=4,t=1e-3s", NULL},
    {{"sum=4,t=0.1s", "sum=4,t=0.1s", "sum=4,t=0.2s"}, "sum=-4,t=0.1s", "at line 1"},
    {{"t 10.5 ok", "t 11.5 ok", "t 12.5 ok"}, "t  9.5 ok", NULL},
    {{"t 1", "t 2", "t 3"}, "t 4 FAILED", "at line 1"},
    {{"x\nok", "x y\nok", "x\nok"}, "anything\nok", NULL},

    {{"a\n.\nok\n", "a\n.\n.\nok\n", "a\nok\n"}, "a\n.\n.\n.\nok\n", NULL},
    {{"a\n.\nok\n", "a\n.\n.\nok\n", "a\nok\n"}, "b\n.\nok\n", "at line 1"},
    {{"a\n.\nok\n", "a\n.\n.\nok\n", "a\nok\n"}, "a\n.\n.\nbad\n", "at line 4"},

    {{"@1a", "@2a", "@3a"}, "@4a", NULL},
    {{"@1a", "@2a", "@3a"}, "@1b", "at byte 2"},
    {{"@1a", "@2a", "@3a"}, "@1", "in size"},
};

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    for (; *text; text++)
        fputc(*text == '@' ? '\0' : *text, file);
    fclose(file);
}

START_TEST(only_what_is_stable_is_compared)
{
    const char *const references[REFERENCES] = {"0", "1", "2"};
    for (int i = 0; i < REFERENCES; i++)
        write_file(references[i], cases[_i].bare[i]);
    write_file("tested", cases[_i].tested);
    struct comparison found = compare_files(references, "tested", NULL);
    ck_assert_pstr_eq(found.difference, cases[_i].difference);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("compare");
    TCase *tests = add_case(suite, "compare", 60);
    use_scratch_folders(tests);
    tcase_add_loop_test(tests, only_what_is_stable_is_compared, 0, COUNT(cases));
    return suite;
}
