/* A libcuda.so.1 like WSL's, which finds each function in a second library through dlsym. */
#include <dlfcn.h>
#include <stdlib.h>

/* Enough for every function that the probe calls. */
#define PARAMETERS \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k

static void *inner(const char *symbol)
{
    void *library = dlopen(getenv("INNER_DRIVER"), RTLD_NOW);
    void *function = library ? dlsym(library, symbol) : NULL;
    if (!function)
        abort();
    return function;
}

#define FORWARD(symbol)                                                                \
    int symbol(PARAMETERS);                                                            \
    int symbol(PARAMETERS)                                                             \
    {                                                                                  \
        return ((int (*)(PARAMETERS))inner(#symbol))(a, b, c, d, e, f, g, h, i, j, k); \
    }

#define SIM_BUILT_VERSION 13000
#define ENTRY(symbol, ...) FORWARD(symbol)
#define TWINS(symbol, suffix, ...) FORWARD(symbol) FORWARD(symbol##suffix)
#include "sim/driver/entries.def"
