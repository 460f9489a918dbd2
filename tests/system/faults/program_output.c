#include "program_output.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const struct tour tours[] = {
#define TOUR(name, call) {#name, call},
#include "workloads.def"
#undef TOUR
};
const int tour_count = COUNT(tours);

static void remove_folder(const char *path)
{
    DIR *folder = opendir(path);
    ck_assert_ptr_nonnull(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

static void print_command(const char *const env[], const char *const argv[])
{
    for (; *env; env++)
        fprintf(stderr, "%s ", *env);
    for (; *argv; argv++)
        fprintf(stderr, "%s%c", *argv, argv[1] ? ' ' : '\n');
}

const struct child *run_program(struct run run)
{
    static struct child child;
    char folder[PATH_MAX];
    char output[PATH_MAX + 32];
    snprintf(folder, sizeof folder, "%s", build_path("tests/faults/records-XXXXXX"));
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(output, sizeof output, "ASYNCFILL_OUTPUT=%s/record", folder);

    const char *env[VARIABLES_MAX + 4] = {
        build_variable("LD_PRELOAD", run.library ? run.library : "lib/libasyncfill.so"),
        build_variable("LD_LIBRARY_PATH", run.driver ? run.driver : "tests/sim")};
    int count = 2;
    if (run.records)
        env[count++] = output;
    for (int i = 0; i < VARIABLES_MAX; i++)
        if (run.variables[i])
            env[count++] = run.variables[i];
    const char *argv[] = {build_path("tests/faults/faults_program"), run.command, run.story, NULL};

    child_free(&child);
    child = child_run(argv, env, RUN_SECONDS);
    remove_folder(folder);
    if (child.status != 0) {
        print_command(env, argv);
        fprintf(stderr, "%.20000s", child.err);
    }
    ck_assert_msg(child.status == 0, "%s ended with status %d", run.command, child.status);
    return &child;
}

long long number_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    ck_assert_msg(found, "no \"%s\" in: %.1000s", label, text);
    return strtoll(found + strlen(label), NULL, 10);
}

long long rewritten(const struct child *child, const char *calls)
{
    const char *line = strstr(child->err, calls);
    ck_assert_msg(line, "no %s in: %.1000s", calls, child->err);
    return number_after(line, " calls");
}

Suite *suite_with_case(const char *name, TCase **tests)
{
    Suite *suite = suite_create(name);
    *tests = tcase_create(name);
    tcase_set_timeout(*tests, 2 * RUN_SECONDS);
    suite_add_tcase(suite, *tests);
    return suite;
}
