#include "harness/suite.h"

#include "base/cores.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77
};

static bool *skipped; /* shared with the processes that Check forks */

/* Keeps handed-out strings reachable, so that leak checkers stay quiet. */
static struct kept {
    struct kept *next;
    char *text;
} *volatile kept;

static const char *keep(char *text)
{
    struct kept *item = malloc(sizeof *item);
    if (!item)
        abort();
    item->next = kept;
    item->text = text;
    kept = item;
    return text;
}

const char *build_path(const char *relative)
{
    return keep(format("%s/%s", build_root(), relative));
}

const char *build_variable(const char *name, const char *relative)
{
    return keep(format("%s=%s/%s", name, build_root(), relative));
}

struct child run_child(const struct launch_spec *launch)
{
    struct child child = launch_run(launch);
    keep(child.out);
    keep(child.err);
    return child;
}

struct child run_to_success(const struct launch_spec *launch)
{
    struct child child = run_child(launch);
    if (child.status != 0) {
        launch_print(launch, stderr);
        fprintf(stderr, "%.20000s", child.err);
    }
    ck_assert_msg(child.status == 0, "%s ended with status %d", launch->arguments[0], child.status);
    return child;
}

TCase *add_case(Suite *suite, const char *name, double seconds)
{
    TCase *tests = tcase_create(name);
    tcase_set_timeout(tests, seconds);
    tcase_set_tags(tests, name);
    suite_add_tcase(suite, tests);
    return tests;
}

unsigned test_stride(void)
{
    unsigned stride = (unsigned)count_from("STRIDE", 1);
    return stride ? stride : 1;
}

bool have_two_cores(void)
{
    cpu_set_t cores;
    return (sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) > 1) &&
           cores_in_quota("/proc/self/cgroup", "/sys/fs/cgroup") > 1;
}

bool have_gpu(void)
{
    pid_t pid = fork();
    if (pid == 0) {
        void *library = dlopen("libcuda.so.1", RTLD_NOW);
        int (*init)(unsigned) = library ? (int (*)(unsigned))dlsym(library, "cuInit") : NULL;
        _exit(init && init(0) == 0 ? 0 : 1);
    }
    int status = 1;
    return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

void test_skip(const char *what)
{
    printf("skipped: %s\n", what);
    fflush(stdout);
    *skipped = true;
}

int main(void)
{
    skipped =
        mmap(NULL, sizeof *skipped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (skipped == MAP_FAILED)
        abort();
    Suite *suite = test_suite();
    if (!suite) {
        puts("skipped");
        return EXIT_SKIPPED;
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int run = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    if (!run)
        puts("no test was chosen");
    if (failed || !run)
        return EXIT_FAILURE;
    return *skipped ? EXIT_SKIPPED : EXIT_SUCCESS;
}
