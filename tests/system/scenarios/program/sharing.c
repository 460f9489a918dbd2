/* Once something outside the context can see its memory, every wait is kept. Of the rest, only
 * what the sharing endangers stops. */
#include "scenario.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

static bool export_memory(word *memory)
{
    cudaIpcMemHandle_t handle;
    if (cudaIpcGetMemHandle(&handle, memory) == cudaSuccess)
        return true;
    cudaGetLastError();
    skip("memory export");
    return false;
}

void exported_memory_keeps_waits(void)
{
    if (export_memory(device_words(1)))
        expect_wait_kept();
}

void export_pays(void)
{
    word *x = device_words(2);
    const volatile word *earlier_work_done = slow_work(NULL);
    upload(x, 1);
    if (export_memory(x))
        EXPECT(*earlier_work_done);
}

void exported_memory_is_really_freed(void)
{
    word *x = allocate(MIB);
    if (!export_memory(x))
        return;
    const volatile word *earlier_work_done = slow_work(NULL);
    MUST(cudaFree(x));
    EXPECT(*earlier_work_done);
}

/* The attribute makes even a memset hold the host, so that a network card may read next. */
void sync_memops_pointer_keeps_waits(void)
{
    word *x = device_words(1);
    sync_memops(x);
    expect_wait_kept();
    const volatile word *earlier_work_done = slow_work(blocking_stream());
    MUST(cudaMemset(x, 0, sizeof(word)));
    EXPECT(*earlier_work_done);
}

void sync_memops_context_keeps_waits(void)
{
    enum {
        SYNC_MEMOPS = 0x80 /* CU_CTX_SYNC_MEMOPS, which CUDA 12.0 lacks */
    };
    CUresult (*set_flags)(unsigned) = (CUresult(*)(unsigned))driver_symbol("cuCtxSetFlags");
    if (!set_flags) {
        skip("cuCtxSetFlags");
        return;
    }
    word *x = device_words(1);
    MUST(set_flags(SYNC_MEMOPS));
    expect_wait_kept();
    const volatile word *earlier_work_done = slow_work(NULL);
    clear(x);
    EXPECT(*earlier_work_done);
}

void shared_block_is_really_freed(void)
{
    word *block = allocate((size_t)2 * MIB);
    sync_memops(block);
    MUST(cudaFree(block));
    unsigned syncs = 1;
    MUST(DRIVER(cuPointerGetAttribute)(&syncs, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS,
                                       (CUdeviceptr)device_words((size_t)2 * MIB_WORDS)));
    EXPECT_EQ(syncs & 1, 0);
}

void other_memory_is_rewritten_beside_sharing(void)
{
    enum {
        BYTES = 100000
    };
    sync_memops(device_words(1));
    warm_up_staging(BYTES);
    word *temporary = allocate((size_t)2 * MIB);
    const volatile word *earlier_work_done = slow_work(NULL);
    MUST(cudaFree(temporary));
    EXPECT(*earlier_work_done);
    word *rows = device_words(MIB_WORDS);
    MUST(cudaMemset2D(rows, 512, 1, sizeof(word), MIB / 512));
    EXPECT_EQ(download(rows + 512 / sizeof(word)), 0x01010101);
}

/* The real free may wait for the peer's kernels too. */
void block_that_a_peer_reaches_is_really_freed(void)
{
    word *early = allocate((size_t)2 * MIB);
    word *late = allocate((size_t)2 * MIB);
    MUST(cudaFree(early));
    MUST(cudaDeviceEnablePeerAccess(1, 0));
    MUST(cudaFree(late));
    EXPECT_EQ(true_size(early) + true_size(late), 0);
}

void peer_access_keeps_waits(void)
{
    if (cudaDeviceEnablePeerAccess(1, 0) != cudaSuccess) {
        skip("a peer device");
        return;
    }
    expect_wait_kept();
}

/* A mapping is not plain memory: another address may lead to the same bytes. */
void mapped_aliases_stay_ordered(void)
{
    const size_t size = (size_t)2 * MIB;
    word *seen = device_words(1);
    cudaStream_t first = blocking_stream();
    cudaStream_t second = blocking_stream();
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr base = 0;
    MUST(DRIVER(cuMemCreate)(&memory, size, &kind, 0));
    MUST(DRIVER(cuMemAddressReserve)(&base, 2 * size, 0, 0, 0));
    MUST(DRIVER(cuMemMap)(base, size, 0, memory, 0));
    MUST(DRIVER(cuMemMap)(base + size, size, 0, memory, 0));
    MUST(DRIVER(cuMemSetAccess)(base, 2 * size, &access, 1));

    word *alias = (word *)(base + size);
    LAUNCH(store, first, .dst = alias, .value = 7, SLOWLY);
    MUST(cudaMemset((word *)base, 0, sizeof(word)));
    LAUNCH(add, second, .dst = seen, .src = alias, .value = 1);
    EXPECT_EQ(download(seen), 1);
    EXPECT_EQ(download(alias), 0);
}

/* Not by $ORIGIN, which under a sanitizer is its runtime's folder. */
static void *open_beside_program(const char *name)
{
    char program[PATH_MAX];
    char path[2 * PATH_MAX];
    if (!realpath("/proc/self/exe", program))
        return NULL;
    snprintf(path, sizeof path, "%s/%s", dirname(program), name);
    return dlopen(path, RTLD_NOW);
}

void padding_ends_with_a_free_round_the_hooks(void)
{
    enum {
        SIZE = 4096
    };
    word *x = allocate(SIZE);
    EXPECT(open_beside_program("libscenario_plugin.so"));
    upload(x, 1);
    MUST(UNHOOKED(cuMemFree)((CUdeviceptr)x));
    char *longer = (char *)allocate(SIZE + 512);
    EXPECT(longer == (char *)x);
    MUST(cudaMemset(longer, 0, SIZE + 1));
    size_t size = 0;
    MUST(DRIVER(cuMemGetAddressRange)(NULL, &size, (CUdeviceptr)longer + SIZE));
    EXPECT_EQ(size, SIZE + 512);
}

void call_round_the_hooks_keeps_waits(void)
{
    word *x = device_words(1);
    upload(x, 1);
    MUST(cudaDeviceSynchronize());
    void *plugin = open_beside_program("libscenario_plugin.so");
    EXPECT(plugin);
    uint64_t (*unfinished_work)(void) = (uint64_t(*)(void))dlsym(plugin, "plugin_unfinished_work");
    slow_work(NULL);
    slow_work(NULL);
    upload(x, 2);
    EXPECT(unfinished_work() <= 1); /* the upload itself may be */
}
