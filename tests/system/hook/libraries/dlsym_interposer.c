/* Another tool's preload, which counts look-ups of driver functions. */
#include "libraries.h"

#include <dlfcn.h>
#include <stdio.h>

static int lookups;

void *dlsym(void *library, const char *name)
{
    __typeof__(dlsym) *next = (__typeof__(next))dlvsym(RTLD_NEXT, "dlsym", GLIBC_FIRST_VERSION);
    lookups += name[0] == 'c' && name[1] == 'u';
    return next(library, name);
}

__attribute__((destructor)) static void report(void)
{
    printf("interposed=%d\n", lookups);
}
