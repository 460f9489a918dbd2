#include "shell_case.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SECONDS = 100
};

static char folder[] = "/tmp/asyncfill-test-XXXXXX";

static void make_folder(void)
{
    ck_assert_ptr_nonnull(mkdtemp(folder));
}

static void enter_own_folder(void)
{
    char own[] = "XXXXXX";
    ck_assert(chdir(folder) == 0 && mkdtemp(own) && chdir(own) == 0);
}

static void remove_folder(void)
{
    struct child child = child_run((const char *[]){"rm", "-rf", folder, NULL}, NULL, SECONDS);
    child_free(&child);
}

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    ck_assert_int_eq(regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

void shell_check(const struct shell_case *expected)
{
    static const char prologue[] =
        "exec 2>&1 </dev/null; mkdir tmp; export TMPDIR=$PWD/tmp LC_ALL=C "
        "PATH=$BUILD/bin:$PATH; eval \"$0\"";
    const char *env[] = {build_variable("BUILD", "."),
                         build_variable("APP", "demo/bin/demo_simulated"),
                         build_variable("LD_LIBRARY_PATH", "tests/sim"), NULL};
    struct child child =
        child_run((const char *[]){"bash", "-c", prologue, expected->script, NULL}, env, SECONDS);
    const char *wrong = child.status == expected->status ? NULL : "the exit status";
    for (size_t i = 0; i < sizeof expected->has / sizeof *expected->has && expected->has[i]; i++)
        if (!matches(child.out, expected->has[i]))
            wrong = expected->has[i];
    if (expected->lacks && matches(child.out, expected->lacks))
        wrong = expected->lacks;
    size_t length = strlen(child.out);
    ck_assert_msg(!wrong, "%s\nfails on: %s\nexits with %d, after:\n%s", expected->script, wrong,
                  child.status, child.out + (length > 2500 ? length - 2500 : 0));
    child_free(&child);
}

Suite *shell_suite(const char *name, const TTest *test, size_t count)
{
    Suite *suite = suite_create(name);
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 2 * SECONDS);
    tcase_add_unchecked_fixture(cases, make_folder, remove_folder);
    tcase_add_checked_fixture(cases, enter_own_folder, NULL);
    tcase_add_loop_test(cases, test, 0, (int)count);
    suite_add_tcase(suite, cases);
    return suite;
}
