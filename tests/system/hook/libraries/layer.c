#include "libraries.h"

#include <dlfcn.h>

enum {
    DEEPEST = 8
};

static int count_from_here(const char *name)
{
    static _Thread_local int nesting; /* a layer that finds itself must not recurse for ever */
    int (*next)(void) = (int (*)(void))dlsym(RTLD_NEXT, name);
    nesting++;
    int depth = 1 + (next && nesting < DEEPEST ? next() : 0);
    nesting--;
    return depth;
}

int layer_depth(void)
{
    return count_from_here("layer_depth");
}

int cuLayerDepth(void)
{
    return count_from_here("cuLayerDepth");
}

void *layer_find_next_by(void *(*look_up)(void *, const char *), const char *name)
{
    void *volatile found = look_up(RTLD_NEXT, name); /* a tail call would change the caller */
    return found;
}

void *layer_find_next(const char *name)
{
    return layer_find_next_by(dlsym, name);
}
