#include "probe.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cuda cuda;

static void *or_exit(void *found)
{
    if (found)
        return found;
    fprintf(stderr, "probe: %s\n", dlerror());
    exit(EXIT_FAILURE);
}

void *open_or_exit(const char *path, int flags)
{
    return or_exit(dlopen(path, flags));
}

void *symbol_or_exit(void *library, const char *name)
{
    return or_exit(dlsym(library, name));
}

/* Opened once: the library waits in dlopen, which would hide what the cases look for. */
void *driver_library(void)
{
    static void *library;
    if (!library)
        library = open_or_exit("libcuda.so.1", RTLD_NOW);
    return library;
}

void *control(const char *name)
{
    static void *simulator;
    if (!simulator) {
        const char *inner = getenv("INNER_DRIVER");
        void *outer = driver_library();
        simulator = inner ? open_or_exit(inner, RTLD_NOW) : outer;
    }
    return symbol_or_exit(simulator, name);
}

void must(CUresult result)
{
    if (!result)
        return;
    fprintf(stderr, "probe: error %d near %s\n", (int)result, CONTROL(sim_last_call)());
    exit(EXIT_FAILURE);
}

void fact(const char *name, long long value)
{
    printf("%s=%lld\n", name, value);
    fflush(stdout);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
#define CASE(name) {#name, case_##name},
#include "cases.def"
#undef CASE
    };
    for (size_t i = 0; count == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, arguments[1]) == 0) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    }
    fputs("usage: probe CASE\n", stderr);
    return EXIT_FAILURE;
}
