#include "base/options.h"
#include "harness/suite.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Loads the settings and returns what went to stderr. */
static const char *load(char *first, char *second)
{
    static char said[2048];
    FILE *file = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    options_load((char *[]){first, second, NULL});
    dup2(saved, STDERR_FILENO);
    close(saved);
    rewind(file);
    said[fread(said, 1, sizeof said - 1, file)] = '\0';
    fclose(file);
    return said;
}

START_TEST(every_default_is_valid)
{
    uint64_t number = 0;
    ck_assert(option_parse((enum option_id)_i, option_rows[_i].fallback, &number));
}

START_TEST(sizes_take_units)
{
    static const char *const spellings[] = {"8192", "8k", "8K", "8KB", "8KiB", "8 KiB", "8192B"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++) {
        uint64_t number = 0;
        ck_assert_msg(option_parse(OPTION_COPY_MAX, spellings[i], &number), "%s", spellings[i]);
        ck_assert_uint_eq(number, 8192);
    }
}

START_TEST(bad_sizes_are_refused)
{
    static const char *const bad[] = {"-1", "2M", "1.5K", "K", "8x", "99999999999999999999999"};
    uint64_t number = 0;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_msg(!option_parse(OPTION_COPY_MAX, bad[i], &number), "%s", bad[i]);
}

START_TEST(a_bad_value_warns_once_and_keeps_the_default)
{
    ck_assert_str_eq(load("ASYNCFILL_MODE=fast\033[2J", NULL),
                     "asyncfill: ignoring ASYNCFILL_MODE=fast?[2J: expected "
                     "off|observe|safe|overlap|force; using safe\n");
    ck_assert_uint_eq(option(OPTION_MODE), MODE_SAFE);
}

START_TEST(a_mistyped_name_gets_a_suggestion)
{
    const char *said = load("ASYNCFILL_ENGIN=kernel", "ASYNCFILL_MODE=Overlap");
    ck_assert_ptr_nonnull(strstr(said, "did you mean ASYNCFILL_ENGINE?"));
    ck_assert_str_eq(strchr(said, '\n'), "\n");
    ck_assert_uint_eq(option(OPTION_ENGINE), ENGINE_AUTO);
    ck_assert_uint_eq(option(OPTION_MODE), MODE_OVERLAP);
}

START_TEST(blocking_launches_select_observe)
{
    load("CUDA_LAUNCH_BLOCKING=1", "ASYNCFILL_MODE=force");
    ck_assert_uint_eq(option(OPTION_MODE), MODE_OBSERVE);
    load("CUDA_LAUNCH_BLOCKING=1", "ASYNCFILL_MODE=off");
    ck_assert_uint_eq(option(OPTION_MODE), MODE_OFF);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("options");
    TCase *cases = tcase_create("options");
    tcase_add_loop_test(cases, every_default_is_valid, 0, OPTION_COUNT);
    tcase_add_test(cases, sizes_take_units);
    tcase_add_test(cases, bad_sizes_are_refused);
    tcase_add_test(cases, a_bad_value_warns_once_and_keeps_the_default);
    tcase_add_test(cases, a_mistyped_name_gets_a_suggestion);
    tcase_add_test(cases, blocking_launches_select_observe);
    suite_add_tcase(suite, cases);
    return suite;
}
