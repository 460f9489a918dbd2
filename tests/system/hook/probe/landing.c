/* Where an indirect call into the library lands. */
#include "probe.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#ifdef __aarch64__
#define LANDING_PAD "\x5f\x24\x03\xd5" /* bti c */
#else
#define LANDING_PAD "\xf3\x0f\x1e\xfa" /* endbr64 */
#endif

static int lacks_pad(void *library, const char *name)
{
    return memcmp(symbol_or_exit(library, name), LANDING_PAD, strlen(LANDING_PAD)) != 0;
}

void case_landing(void)
{
    void *libdl = open_or_exit(LIBDL_SO, RTLD_NOW);
    open_or_exit("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL);
    int missing = lacks_pad(RTLD_DEFAULT, "cuLaunchKernel");
    missing += lacks_pad(driver_library(), "cuLaunchKernel");
#define LOADER(id, name) missing += lacks_pad(RTLD_DEFAULT, #name) + lacks_pad(libdl, #name);
#include "hook/loader.def"
#undef LOADER
    fact("without_a_pad", missing);
}
