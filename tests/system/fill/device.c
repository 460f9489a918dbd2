#include "device.h"

#include "base/driver.h"
#include "harness/fill_cases.h"
#include "harness/suite.h"

#include <asyncfill/asyncfill.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static CUcontext context;

void *driver_symbol(const char *name)
{
    static void *library;
    if (!library)
        library = dlopen(DRIVER_SONAME, RTLD_NOW);
    void *address = library ? dlsym(library, name) : NULL;
    if (!address)
        ck_abort_msg("no %s: %s", name, dlerror());
    return address;
}

void expect_success(int status, const char *call, const char *file, int line)
{
    if (status)
        ck_abort_msg("%s:%d: %s gave %d (last sentence: %s)", file, line, call, status,
                     asyncfill_error_get());
}

static void expect_from_preload(const void *function, const char *what)
{
    Dl_info place = {0};
    ck_assert_msg(dladdr(function, &place) && strstr(place.dli_fname, "libasyncfill.so"),
                  "the preload did not take: %s is from %s", what, place.dli_fname);
}

static void create_context(void)
{
    /* By its old name, whose arguments are the same in every toolkit. */
    CUresult (*create)(CUcontext *, unsigned, CUdevice) =
        (CUresult(*)(CUcontext *, unsigned, CUdevice))driver_symbol("cuCtxCreate_v2");
    OK(CU(cuInit)(0));
    OK(create(&context, 0, 0));
    if (getenv("FILL_PRELOADED")) {
        expect_from_preload((void *)asyncfill_fill, "the fill");
        /* A library that is loaded, but is not tracking calls, hands out the driver's own. */
        expect_from_preload((void *)CU(cuMemsetD8), "the memset");
    }
}

static void destroy_context(void)
{
    OK(CU(cuCtxSetCurrent)(context));
    OK(CU(cuCtxSynchronize)());
    OK(CU(cuCtxDestroy)(context));
}

TCase *device_case(Suite *suite, const char *name)
{
    TCase *made = add_case(suite, name, 120);
    tcase_add_checked_fixture(made, create_context, destroy_context);
    return made;
}

void *device_allocate(enum test_memory kind, size_t size)
{
    CUdeviceptr address = 0;
    void *memory = NULL;
    if (kind == MEMORY_DEVICE)
        OK(CU(cuMemAlloc)(&address, size));
    else if (kind == MEMORY_MANAGED)
        OK(CU(cuMemAllocManaged)(&address, size, CU_MEM_ATTACH_GLOBAL));
    else
        OK(CU(cuMemHostAlloc)(&memory, size, CU_MEMHOSTALLOC_DEVICEMAP));
    memory = memory ? memory : (void *)address;
    device_poison(memory, size);
    return memory;
}

void device_poison(void *memory, size_t size)
{
    OK(CU(cuMemsetD8)((CUdeviceptr)memory, CASE_POISON, size));
    OK(CU(cuCtxSynchronize)());
}

const unsigned char *device_read(const void *memory, size_t size)
{
    static unsigned char *copy;
    free(copy);
    copy = malloc(size);
    OK(CU(cuCtxSynchronize)());
    OK(CU(cuMemcpy)((CUdeviceptr)copy, (CUdeviceptr)memory, size));
    return copy;
}

CUstream device_stream(unsigned flags)
{
    CUstream stream = NULL;
    OK(CU(cuStreamCreate)(&stream, flags));
    return stream;
}

static CUmodule load_module(void)
{
    CUmodule module = NULL;
    OK(CU(cuModuleLoadData)(&module, device_module_image));
    return module;
}

const unsigned *device_start_polling(const unsigned *word, CUstream stream)
{
    unsigned *seen = device_allocate(MEMORY_DEVICE, sizeof *seen);
    CUfunction poll = NULL;
    OK(CU(cuModuleGetFunction)(&poll, load_module(), "poll"));
    void *parameters[] = {&word, &seen};
    OK(CU(cuLaunchKernel)(poll, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
    return seen;
}

void *device_variable(const char *name)
{
    CUdeviceptr address = 0;
    size_t size = 0;
    OK(CU(cuModuleGetGlobal)(&address, &size, load_module(), name));
    return (void *)address;
}

Suite *fill_suite(const char *name)
{
    Suite *suite = suite_create(name);
    add_shape_tests(suite);
    add_refusal_tests(suite);
    add_stream_tests(suite);
    add_kernel_tests(suite);
    add_language_tests(suite);
    return suite;
}
