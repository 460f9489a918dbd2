/* Look-ups whose answer depends on who asks, or that have nothing to do with the driver. */
#include "probe.h"
#include "system/hook/libraries/libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROUNDS = 200
};

static atomic_int right_answers;

static void *ask_layers(void *unused)
{
    bool right = true;
    for (int i = 0; i < ROUNDS; i++)
        right = right && layer_depth() == 2 && cuLayerDepth() == 2;
    right_answers += right;
    return unused;
}

void case_next(void)
{
    pthread_t threads[LOOKUP_THREADS];
    for (int i = 0; i < LOOKUP_THREADS; i++)
        if (pthread_create(&threads[i], NULL, ask_layers, NULL))
            exit(EXIT_FAILURE);
    for (int i = 0; i < LOOKUP_THREADS; i++)
        pthread_join(threads[i], NULL);
    fact("right", right_answers);
}

static void show_owner(const char *name, void *address)
{
    Dl_info owner = {0};
    bool known = address && dladdr(address, &owner);
    printf("%s: %s\n", name, known ? strrchr(owner.dli_fname, '/') + 1 : "null");
}

void case_default(void)
{
    void *plugin = open_or_exit("libhook_plugin.so", RTLD_NOW | RTLD_LOCAL);
    __typeof__(plugin_find) *find = (__typeof__(find))symbol_or_exit(plugin, "plugin_find");
    show_owner("from the plugin", find("cudnnCreate"));
    show_owner("from the program", dlsym(RTLD_DEFAULT, "cudnnCreate"));
    fact("opened_from_the_plugin",
         ((__typeof__(plugin_open) *)symbol_or_exit(plugin, "plugin_open"))() != NULL);
    fact("driver_from_the_plugin", find("cuMemAlloc_v2") != NULL);
    fact("unknown_from_the_plugin", find("cuSimFutureProgress") != NULL);
}

void case_prefix(void)
{
    driver_library();
    void *stub = open_or_exit("libhook_lookalike.so", RTLD_NOW | RTLD_GLOBAL);
    static const char *const names[] = {"cudnnCreate", "cuFileRead", "curl_easy_init"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        show_owner(names[i], dlsym(stub, names[i]));
        show_owner(names[i], dlsym(RTLD_DEFAULT, names[i]));
    }
    show_owner("cuProfilerStop", dlsym(stub, "cuProfilerStop"));
    show_owner("cuserid", dlsym(RTLD_DEFAULT, "cuserid"));
}

void case_glibc(void)
{
    void *libdl = open_or_exit(LIBDL_SO, RTLD_NOW);
    __typeof__(dlsym) *own = (__typeof__(own))symbol_or_exit(libdl, "dlsym");
    fact("error_after_success", dlerror() != NULL);
    show_owner("next from the program", own(RTLD_NEXT, "layer_depth"));
    void *next = layer_find_next_by(own, "layer_depth");
    fact("next_from_a_layer", next && next != dlsym(RTLD_DEFAULT, "layer_depth"));
    show_owner("versioned", dlvsym(RTLD_NEXT, "getpid", GLIBC_FIRST_VERSION));
    fact("wrong_version", dlvsym(RTLD_NEXT, "dlsym", "GLIBC_0") != NULL);
    fact("error_after_failure", dlerror() != NULL);
    fact("driver_has_no_versions", dlvsym(driver_library(), "cuInit", "CUDA_1") != NULL);
    fact("error_after_the_driver", dlerror() != NULL);
}

void case_behind_glibc(void)
{
    struct adder adder = adder_start();
    void *find = symbol_or_exit(RTLD_DEFAULT, "late_find_next");
    fact("found", ((__typeof__(late_find_next) *)find)("dlsym") != NULL);
    adder_loop(&adder);
}
