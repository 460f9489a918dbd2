#include "calls.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256
};

static const char kernel_text[] = ".version 7.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry empty(.param .u64 buffer) { ret; }\n";

struct gpu hooked, direct;

static CUcontext context;
static CUfunction kernel;

void gpu_must(CUresult result, const char *what)
{
    if (result != CUDA_SUCCESS)
        errx(EXIT_FAILURE, "%s gave %d", what, (int)result);
}

static void *found(void *address, const char *name)
{
    if (!address)
        errx(EXIT_FAILURE, "the driver lacks %s", name);
    return address;
}

static const char *map_file(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        err(EXIT_FAILURE, "%s", path);
    void *image = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    if (image == MAP_FAILED)
        err(EXIT_FAILURE, "%s", path);
    close(file);
    return image;
}

/* From the file's symbol table, since the preload sees every way of asking the loader. */
static void *own_function(const char *image, uintptr_t base, const char *name)
{
    const ElfW(Ehdr) *header = (const void *)image;
    const ElfW(Shdr) *sections = (const void *)(image + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_DYNSYM)
            continue;
        const ElfW(Sym) *symbols = (const void *)(image + table->sh_offset);
        const char *names = image + sections[table->sh_link].sh_offset;
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++)
            if (symbols[i].st_shndx != SHN_UNDEF && strcmp(names + symbols[i].st_name, name) == 0)
                return (void *)(base + symbols[i].st_value);
    }
    return NULL;
}

static void bind_both_ways(void)
{
    struct link_map *object = NULL;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &object) != 0)
        errx(EXIT_FAILURE, "%s", dlerror());
    const char *image = map_file(object->l_name);
#define TEXT(name) #name
#define BIND(name)                                               \
    hooked.name = found(dlsym(library, TEXT(name)), TEXT(name)); \
    direct.name = found(own_function(image, object->l_addr, TEXT(name)), TEXT(name));
    GPU_FUNCTIONS(BIND)
}

void gpu_start(void)
{
    CUdevice device = 0;
    CUmodule module = NULL;
    bind_both_ways();
    MUST(hooked.cuInit(0));
    MUST(hooked.cuDeviceGet(&device, 0));
    MUST(hooked.cuDevicePrimaryCtxRetain(&context, device));
    gpu_join();
    MUST(hooked.cuModuleLoadData(&module, kernel_text));
    MUST(hooked.cuModuleGetFunction(&kernel, module, "empty"));
}

void gpu_join(void)
{
    MUST(hooked.cuCtxSetCurrent(context));
}

CUdeviceptr gpu_allocate(void)
{
    CUdeviceptr buffer = 0;
    MUST(hooked.cuMemAlloc(&buffer, BUFFER_BYTES));
    return buffer;
}

CUstream gpu_stream(void)
{
    CUstream stream = NULL;
    MUST(hooked.cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    return stream;
}

void gpu_launch(const struct gpu *through, CUdeviceptr buffer, CUstream stream)
{
    void *parameters[] = {&buffer};
    MUST(through->cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, parameters, NULL));
}
