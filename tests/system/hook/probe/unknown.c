/* Calls that the library cannot know, and calls that it cannot see. */
#include "probe.h"
#include "system/hook/libraries/libraries.h"

#include <dlfcn.h>
#include <stdlib.h>

static void *find_future(const char *name)
{
    if (!getenv("RESOLVERS"))
        return symbol_or_exit(driver_library(), name);
    void *function = NULL;
    resolver_v2 *resolve = (resolver_v2 *)symbol_or_exit(driver_library(), "cuGetProcAddress_v2");
    must(resolve(name, &function, 13000, 0, NULL));
    return function;
}

#define FUTURE(name) ((__typeof__(name) *)find_future(#name))

void case_unknown_progress(void)
{
    __typeof__(cuSimFutureProgress) *progress = FUTURE(cuSimFutureProgress);
    struct adder adder = adder_start();
    adder_get_ahead(&adder);
    uint64_t unfinished = 0;
    must((CUresult)progress(&unfinished));
    fact("seen", (long long)unfinished);
    fact("error_passed_on", progress(NULL) == CUDA_ERROR_INVALID_VALUE);
}

void case_unknown_arguments(void)
{
    __typeof__(cuSimFutureArguments) *echo = FUTURE(cuSimFutureArguments);
    struct adder adder = adder_start();
    adder_get_ahead(&adder);
    const int64_t big = 0x0101010101010101;
    int64_t integers[9];
    double reals[10];
    must((CUresult)echo(integers, reals, big, 2 * big, 3 * big, 4 * big, 5 * big, 6 * big, 7 * big,
                        8 * big, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5));
    int wrong = 0;
    for (int i = 0; i < 8; i++)
        wrong += integers[i] != (i + 1) * big;
    for (int i = 0; i < 10; i++)
        wrong += reals[i] != i + 0.5;
    fact("wrong", wrong);
    fact("seen", integers[8]);
}

static void loop_after_escape(const struct adder *adder)
{
    fact("seen", (long long)CONTROL(sim_count)(SIM_UNFINISHED));
    adder_loop(adder);
}

/* The plugin comes after the library has started to skip waits. */
static void loop_beside(void *(*open)(const char *, int), const char *plugin, int flags)
{
    struct adder adder = adder_start();
    adder_get_ahead(&adder);
    must((
        CUresult)((__typeof__(plugin_call) *)symbol_or_exit(open(plugin, flags), "plugin_call"))());
    loop_after_escape(&adder);
}

void case_plugin_import(void)
{
    loop_beside(open_or_exit, "libhook_future_plugin.so", RTLD_LAZY);
}

void case_plugin_deepbind(void)
{
    loop_beside(open_or_exit, "libhook_plugin.so", RTLD_NOW | RTLD_DEEPBIND);
}

void case_plugin_local(void)
{
    loop_beside(open_or_exit, "libhook_plugin.so", RTLD_NOW | RTLD_LOCAL);
}

void case_plugin_private(void)
{
    loop_beside(open_or_exit, "libhook_private_import.so", RTLD_NOW);
}

void case_glibc_deepbind(void)
{
    loop_beside((__typeof__(dlopen) *)dlvsym(RTLD_DEFAULT, "dlopen", GLIBC_FIRST_VERSION),
                "libhook_plugin.so", RTLD_NOW | RTLD_DEEPBIND);
}

static void *open_in_base(const char *path, int flags)
{
    return dlmopen(LM_ID_BASE, path, flags);
}

void case_base_deepbind(void)
{
    loop_beside(open_in_base, "libhook_plugin.so", RTLD_NOW | RTLD_DEEPBIND);
}

void case_base_local(void)
{
    loop_beside(open_in_base, "libhook_plugin.so", RTLD_NOW);
}

void case_new_namespace(void)
{
    struct adder adder = adder_start();
    adder_get_ahead(&adder);
    symbol_or_exit(dlmopen(LM_ID_NEWLM, "libhook_lookalike.so", RTLD_NOW), "cudnnCreate");
    loop_after_escape(&adder);
}

void case_plugin_next(void)
{
    void *plugin = open_or_exit("libhook_plugin.so", RTLD_NOW);
    struct adder adder = adder_start();
    adder_get_ahead(&adder);
    if (!((__typeof__(plugin_find_next) *)symbol_or_exit(plugin, "plugin_find_next"))("dlsym"))
        exit(EXIT_FAILURE);
    loop_after_escape(&adder);
}

void case_private_table(void)
{
    struct adder adder = adder_start();
    const void *table;
    must(FUTURE(cuGetExportTable)(&table, &(CUuuid){"no known owner"}));
    adder_loop(&adder);
}
