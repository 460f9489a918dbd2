#include "shell_case.h"

#include "harness/scratch.h"

#include <regex.h>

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
    struct child child = run_child(
        &(struct launch_spec){.arguments = {"bash", "-c", prologue, expected->script},
                              .variables = {build_variable("BUILD", "."),
                                            build_variable("APP", "demo/bin/demo_simulated")},
                              .libraries = {SIM_DRIVER}});
    const char *wrong = child.status == expected->status ? NULL : "the exit status";
    for (int i = 0; i < COUNT(expected->has) && expected->has[i]; i++)
        if (!matches(child.out, expected->has[i]))
            wrong = expected->has[i];
    if (expected->lacks && matches(child.out, expected->lacks))
        wrong = expected->lacks;
    size_t length = strlen(child.out);
    ck_assert_msg(!wrong, "%s\nfails on: %s\nexits with %d, after:\n%s", expected->script, wrong,
                  child.status, child.out + (length > 2500 ? length - 2500 : 0));
}

Suite *shell_suite(const char *name, const TTest *test, int count)
{
    Suite *suite = suite_create(name);
    TCase *tests = add_case(suite, name, 200);
    use_scratch_folders(tests);
    tcase_add_loop_test(tests, test, 0, count);
    return suite;
}
