/* Which driver function a look-up leads to. */
#include "probe.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

enum {
    NEWEST = 13000,
    PER_THREAD = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
    FIRST_PER_THREAD_VERSION = 7000
};

static const struct lookup {
    const char *symbol, *name;
    int since;
    cuuint64_t flags;
} rows[] = {
#define SIM_BUILT_VERSION 13000
#define ENTRY(symbol, name, since, ...) {#symbol, #name, since, 0},
#define TWINS(symbol, suffix, name, since, ...) \
    {#symbol, #name, since, 0}, {#symbol #suffix, #name, since, PER_THREAD},
#include "sim/driver/entries.def"
};

static resolver_v2 *resolver(void)
{
    return (resolver_v2 *)symbol_or_exit(driver_library(), "cuGetProcAddress_v2");
}

/* With no context, zeros are harmless arguments to every function. */
static void call_with_zeros(const struct lookup *row, void *function)
{
    typedef CUresult any(long, long, long, long, long, long, long, long, long, long, long);
    uint64_t before = CONTROL(sim_calls)(row->symbol);
    CUresult result = ((any *)function)(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    bool reached = CONTROL(sim_calls)(row->symbol) > before;
    printf("%s: %s, result %d\n", row->symbol, reached ? "reached" : "MISSED", (int)result);
}

static void *show_lookup(const char *name, int version, cuuint64_t flags)
{
    void *function = NULL;
    CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SUCCESS;
    CUresult result = resolver()(name, &function, version, flags, &status);
    printf("%s %d %d: result %d, status %d, %s\n", name, version, (int)flags, (int)result,
           (int)status, function ? "found" : "null");
    return function;
}

void case_versions(void)
{
    for (const struct lookup *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        if (strcmp(row->name, "cuSimFutureArguments") == 0)
            continue;
        bool later = row->flags && row->since < FIRST_PER_THREAD_VERSION;
        int since = later ? FIRST_PER_THREAD_VERSION : row->since;
        show_lookup(row->name, since - 1, row->flags);
        call_with_zeros(row, show_lookup(row->name, since, row->flags));
        call_with_zeros(row, symbol_or_exit(driver_library(), row->symbol));
    }
    show_lookup("cuInit", NEWEST + 1000, 0);
    show_lookup("cuInit", NEWEST, 99);
}

void case_per_thread(void)
{
    struct adder adder = adder_start();
    void *found = NULL;
    must(resolver()("cuMemcpyHtoD", &found, FIRST_PER_THREAD_VERSION, PER_THREAD, NULL));
    __typeof__(cuMemcpyHtoD) *upload = (__typeof__(cuMemcpyHtoD) *)found;
    uint64_t barriers = CONTROL(sim_count)(SIM_LEGACY_WORK);
    for (int step = 1; step <= LOOP_STEPS; step++) {
        must(upload(adder.input, &step, sizeof step));
        adder_launch(&adder, CU_STREAM_PER_THREAD);
    }
    fact("barriers", (long long)(CONTROL(sim_count)(SIM_LEGACY_WORK) - barriers));
    fact("per_thread_calls", (long long)CONTROL(sim_calls)("cuMemcpyHtoD_v2_ptds"));
    fact("per_thread_total", adder_total(&adder));
    adder_loop(&adder);
}

static void show_symbol(const char *where, void *library, const char *name)
{
    dlerror();
    void *found = dlsym(library, name);
    const char *error = dlerror();
    const char *verdict = error && strstr(error, name) ? "an error that names it" : "another error";
    printf("%s in %s: %s, %s\n", name, where, found ? "found" : "null",
           error ? verdict : "no error");
}

static void show_symbols(const char *where, void *library)
{
    static const char *const names[] = {
        "cuInit",           "cuMemcpyHtoD_v2",     "cuGetProcAddress", "cuGetProcAddress_v2",
        "cuLaunchKernelEx", "cuCtxSynchronize_v2", "cuArrayCreate_v2", "cuNeverExisted"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        show_symbol(where, library, names[i]);
}

void case_invented(void)
{
    void *program = open_or_exit(NULL, RTLD_NOW);
    show_symbols("the process, at first", RTLD_DEFAULT);
    show_symbols("what follows, at first", RTLD_NEXT);
    show_symbols("the program, at first", program);
    show_symbols("the driver", driver_library());
    show_symbols("the process, with a local driver", RTLD_DEFAULT);
    open_or_exit("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    show_symbols("the process, with a global driver", RTLD_DEFAULT);
    show_symbols("the program, with a global driver", program);
    if (!dlsym(driver_library(), "cuGetProcAddress_v2"))
        return;
    CONTROL(sim_hide)("cuMemcpyHtoD");
    show_lookup("cuMemcpyHtoD", 3020, 0);
    show_lookup("cuArrayCreate", 3020, 0);
    show_lookup("cuNeverExisted", 3020, 0);
}

/* The library makes look-ups of its own, and on an old driver some of them fail. */
void case_errors(void)
{
    cuda_bind();
    fact("after_lookups", dlerror() != NULL);
    must(cuda.init(0));
    fact("after_first_call", dlerror() != NULL);
    struct adder adder = adder_start();
    adder_launch(&adder, NULL);
    adder_upload(&adder, 1);
    fact("after_work", dlerror() != NULL);
    fact("missing", dlsym(driver_library(), "cuNeverExisted") == NULL);
    adder_upload(&adder, 2);
    const char *error = dlerror();
    fact("kept_across_a_call", error && strstr(error, "cuNeverExisted"));
}
