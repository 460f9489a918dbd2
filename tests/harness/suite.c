#include "harness/suite.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77,
    FOLDERS_BELOW_BUILD = 3
};

static bool *skipped; /* shared with the processes that Check forks */

/* Keeps handed-out strings reachable, so that leak checkers stay quiet. */
static struct kept {
    struct kept *next;
    char text[];
} * kept;

static const char *keep(const char *first, const char *separator, const char *second)
{
    size_t size = strlen(first) + strlen(separator) + strlen(second) + 1;
    struct kept *item = malloc(sizeof *item + size);
    if (!item)
        abort();
    snprintf(item->text, size, "%s%s%s", first, separator, second);
    item->next = kept;
    kept = item;
    return item->text;
}

const char *build_path(const char *relative)
{
    char root[PATH_MAX];
    if (!realpath("/proc/self/exe", root))
        abort();
    for (int i = 0; i < FOLDERS_BELOW_BUILD; i++)
        *strrchr(root, '/') = '\0';
    return keep(root, "/", relative);
}

const char *build_variable(const char *name, const char *relative)
{
    return keep(name, "=", build_path(relative));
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
