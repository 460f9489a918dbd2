/* RESOLVERS spells a chain of signatures. The first comes from dlsym and each finds the next, so
 * "21" resolves through a first-signature resolver that a second-signature one returned. */
#include "probe.h"

#include <stdlib.h>

static void *resolver;
static char signature;

static void *resolve(const char *name, int version)
{
    void *function = NULL;
    must(signature == '1' ? ((resolver_v1 *)resolver)(name, &function, version, 0)
                          : ((resolver_v2 *)resolver)(name, &function, version, 0, NULL));
    return function;
}

void cuda_bind(void)
{
    const char *chain = getenv("RESOLVERS");
    if (!chain)
        chain = "22";
    signature = *chain;
    resolver = symbol_or_exit(driver_library(),
                              signature == '1' ? "cuGetProcAddress" : "cuGetProcAddress_v2");
    while (*++chain) {
        resolver = resolve("cuGetProcAddress", *chain == '1' ? 11030 : 12000);
        signature = *chain;
    }
#define FUNCTION(member, name, suffix, version) \
    cuda.member = (__typeof__(name) *)resolve(#name, version);
    PROBE_FUNCTIONS
#undef FUNCTION
}
