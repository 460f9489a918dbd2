/* Another tool's preload, whose dlsym forwards straight to glibc's. */
#include <dlfcn.h>

#ifdef __aarch64__
#define GLIBC_FIRST_VERSION "GLIBC_2.17"
#else
#define GLIBC_FIRST_VERSION "GLIBC_2.2.5"
#endif

void *dlsym(void *library, const char *name)
{
    __typeof__(dlsym) *next = (__typeof__(next))dlvsym(RTLD_NEXT, "dlsym", GLIBC_FIRST_VERSION);
    return next(library, name);
}
