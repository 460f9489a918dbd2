/* Who can use which address: the heap, freed memory, constants and tensor maps. */
#include "context_fixture.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

START_TEST(only_kernels_know_the_heap)
{
    CUdeviceptr slot;
    CUdeviceptr block;
    uint32_t word;
    OK(cuMemAlloc(&slot, sizeof block));
    OK(take_from_heap(NULL, slot));
    OK(cuMemcpyDtoH(&block, slot, sizeof block));
    store(NULL, block, 5);
    move(NULL, f.x, block);
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), 5);

    RETURNS(cuPointerGetAttribute(&word, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, block),
            CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemGetAddressRange(NULL, NULL, block), CUDA_ERROR_NOT_FOUND);
    RETURNS(cuMemcpy((uintptr_t)&word, block, sizeof word), CUDA_ERROR_INVALID_VALUE);
    ck_assert(block >> 36 || (uint32_t)block >> 24);

    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], "", 1), 1);
    ck_assert_int_eq(read(ends[0], (void *)block, 1), -1);
    void *page = (void *)(block & ~(CUdeviceptr)UINT16_MAX);
    void *other = mmap(page, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(other, page);
}

START_TEST(calls_tell_a_freed_pointer_from_a_live_one)
{
    CUresult expected = _i ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
    CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUDA_MEMSET_NODE_PARAMS set = {f.x, 0, 0, 1, 1, 1};
    CUDA_RESOURCE_DESC linear = {.resType = CU_RESOURCE_TYPE_LINEAR,
                                 .res.linear = {f.x, CU_AD_FORMAT_UNSIGNED_INT32, 1, 4}};
    CUgraph graph;
    OK(cuGraphCreate(&graph, 0));
    if (_i)
        OK(cuMemFree(f.x));
    RETURNS(cuIpcGetMemHandle(&(CUipcMemHandle){{0}}, f.x), expected);
    RETURNS(cuMemGetAccess(&(unsigned long long){0}, &device, f.x), expected);
    RETURNS(cuGraphAddMemsetNode(&(CUgraphNode){0}, graph, NULL, 0, &set, f.context), expected);
    RETURNS(cuMemsetD8(f.x, 0, 1), expected);
    RETURNS(cuMemcpyHtoD(f.x, "", 1), expected);
    RETURNS(cuMemcpyPeer(f.x, f.context, f.y, f.context, 1), expected);
    RETURNS(cuStreamWriteValue32(NULL, f.x, 0, 0), expected);
    RETURNS(cuMemHostUnregister((void *)f.x),
            _i ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED : CUDA_ERROR_INVALID_VALUE);
    OK(cuTexObjectCreate(&(CUtexObject){0}, &linear, NULL, NULL));
}

START_TEST(kernel_cannot_write_a_constant)
{
    CUdeviceptr constant;
    sim_register_constant("constant", sizeof(uint32_t), NULL);
    OK(cuModuleGetGlobal(&constant, NULL, f.module, "constant"));
    OK(cuMemsetD32(constant, 4, 1));
    store(NULL, constant, 9);
    move(NULL, f.x, constant);
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), 4);
}

START_TEST(tensor_map_hides_its_address)
{
    CUtensorMap map;
    OK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, (void *)f.x,
                              (cuuint64_t[]){4}, (cuuint64_t[]){16}, (cuuint32_t[]){4},
                              (cuuint32_t[]){1}, 0, 0, 0, 0));
    ck_assert_ptr_null(memmem(&map, sizeof map, &f.x, sizeof f.x));
    ck_assert_uint_eq(SIM_TENSOR_CIPHER(map.opaque[0]), f.x);
    OK(cuTensorMapReplaceAddress(&map, (void *)f.y));
    ck_assert_uint_eq(SIM_TENSOR_CIPHER(map.opaque[0]), f.y);
}

void add_reach_tests(TCase *tests)
{
    tcase_add_test(tests, only_kernels_know_the_heap);
    tcase_add_loop_test(tests, calls_tell_a_freed_pointer_from_a_live_one, 0, 2);
    tcase_add_test(tests, kernel_cannot_write_a_constant);
    tcase_add_test(tests, tensor_map_hides_its_address);
}
