/* Another tool's preload, which, like a sanitizer, becomes the caller of every dlopen. */
#include <dlfcn.h>

void *dlopen(const char *path, int flags)
{
    void *volatile opened = ((__typeof__(dlopen) *)dlsym(RTLD_NEXT, "dlopen"))(path, flags);
    return opened;
}
