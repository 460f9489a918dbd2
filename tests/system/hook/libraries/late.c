/* Needed only by another library, and so loaded with the program but after glibc. */
#include "libraries.h"

#include <dlfcn.h>

void *late_find_next(const char *name)
{
    void *volatile found = dlsym(RTLD_NEXT, name); /* a tail call would change the caller */
    return found;
}
