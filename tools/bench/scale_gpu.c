#include "base/dynamic.h"
#include "scale.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 256
};

static const char kernel_text[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry empty(.param .u64 buffer) { ret; }\n";

struct driver unhooked;

static char card[128];
static CUdevice device;
static CUcontext context;
static CUfunction kernel;

void gpu_must(CUresult result, const char *what)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = "an unknown error";
    driver.error_name(result, &name);
    errx(EXIT_FAILURE, "%s failed with %s", what, name);
}

/* From the symbol table, since the preload sees every way of asking the loader. */
static void *find_unhooked(void *library, const char *name)
{
    struct link_map *object = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, &object) != 0)
        return NULL;
    return dynamic_function(dynamic_of(object), name);
}

static void bind_both_ways(void)
{
    void *library = dlopen(DRIVER_SONAME, RTLD_NOW);
    if (!library)
        errx(EXIT_FAILURE, "this benchmark needs a GPU: %s", dlerror());
    const char *missing = driver_bind(library, find_unhooked);
    if (missing)
        errx(EXIT_FAILURE, "cannot find %s", missing);
    unhooked = driver;
    driver_bind(library, dlsym);
    if (getenv("LD_PRELOAD") && driver.launch == unhooked.launch)
        errx(EXIT_FAILURE, "the library was not preloaded");
}

static void refuse_simulation(void)
{
    gpu_must(driver.device_name(card, sizeof card - 1, device), "cuDeviceGetName");
    if (strcasestr(card, "simulated"))
        errx(EXIT_FAILURE, "the simulated driver gives no timings");
}

void gpu_start(void)
{
    CUmodule module = NULL;
    bind_both_ways();
    gpu_must(driver.init(0), "cuInit");
    gpu_must(driver.device_get(&device, 0), "cuDeviceGet");
    refuse_simulation();
    gpu_must(driver.primary_retain(&context, device), "cuDevicePrimaryCtxRetain");
    gpu_join();
    gpu_must(driver.module_load(&module, kernel_text), "cuModuleLoadData");
    gpu_must(driver.module_function(&kernel, module, "empty"), "cuModuleGetFunction");
}

void gpu_join(void)
{
    gpu_must(driver.context_set(context), "cuCtxSetCurrent");
}

void gpu_print_card(void)
{
    int version = 0;
    gpu_must(driver.version(&version), "cuDriverGetVersion");
    printf("Measured on %s, with a driver for CUDA %d.%d.\n", card, version / 1000,
           version % 1000 / 10);
}

CUdeviceptr gpu_allocate(void)
{
    CUdeviceptr buffer = 0;
    gpu_must(driver.allocate(&buffer, BUFFER_BYTES), "cuMemAlloc");
    return buffer;
}

CUstream gpu_stream(void)
{
    CUstream stream = NULL;
    gpu_must(driver.stream_create(&stream, CU_STREAM_DEFAULT), "cuStreamCreate");
    return stream;
}

CUresult gpu_launch(const struct driver *through, CUdeviceptr buffer, CUstream stream)
{
    void *parameters[] = {&buffer};
    return through->launch(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL);
}
