/* Asks glibc's own functions for the driver's. ROUTE says how it comes by them. */
#include "probe.h"
#include "system/hook/libraries/libraries.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>

static bool route_is(const char *name)
{
    const char *route = getenv("ROUTE");
    return route && strcmp(route, name) == 0;
}

static void *find_dlsym(void)
{
    void *libdl = open_or_exit(LIBDL_SO, RTLD_NOW);
    if (route_is("libdl"))
        return dlsym(libdl, "dlsym");
    if (route_is("libc"))
        return dlsym(open_or_exit(LIBC_SO, RTLD_NOW), "dlsym");
    if (route_is("later_library"))
        return layer_find_next("dlsym");
    if (route_is("twice"))
        return ((__typeof__(dlsym) *)symbol_or_exit(libdl, "dlsym"))(libdl, "dlsym");
    if (route_is("own_dlvsym"))
        return ((__typeof__(dlvsym) *)symbol_or_exit(libdl, "dlvsym"))(libdl, "dlsym",
                                                                       GLIBC_FIRST_VERSION);
    void *handle = route_is("version_next") ? RTLD_NEXT : RTLD_DEFAULT;
    return dlvsym(route_is("version_libdl") ? libdl : handle, "dlsym", GLIBC_FIRST_VERSION);
}

static void *find(const char *name)
{
    if (route_is("driver_version"))
        return dlvsym(driver_library(), name, "libcuda.so.1");
    if (route_is("global_driver_version")) {
        open_or_exit("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
        return dlvsym(RTLD_DEFAULT, name, "libcuda.so.1");
    }
    return ((__typeof__(dlsym) *)find_dlsym())(driver_library(), name);
}

void cuda_bind(void)
{
#define FUNCTION(member, name, suffix, version) \
    cuda.member = (__typeof__(name) *)find(#name #suffix);
    PROBE_FUNCTIONS
#undef FUNCTION
}
