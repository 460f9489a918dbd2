#include "context_fixture.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    BLOCK = 2 << 20
};

START_TEST(free_and_module_load_wait_for_every_stream)
{
    store(f.non_blocking[0], f.x, 1);
    OK(_i ? cuMemFree(f.y) : cuModuleLoadData(&f.module, "image"));
    ck_assert_uint_eq(peek(f.x), 1);
}

START_TEST(addresses_are_adjacent_and_come_back_clean)
{
    CUdeviceptr first;
    CUdeviceptr second;
    OK(cuMemAlloc(&first, BLOCK));
    OK(cuMemAlloc(&second, BLOCK));
    ck_assert_uint_eq(second, first + BLOCK);
    store(NULL, first, 1);
    OK(cuMemFree(first));
    RETURNS(cuMemFree(first), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuMemGetAddressRange(NULL, NULL, first), CUDA_ERROR_NOT_FOUND);
    OK(cuMemAllocManaged(&second, BLOCK, CU_MEM_ATTACH_GLOBAL));
    ck_assert_uint_eq(second, first);
    ck_assert_uint_eq(*(uint32_t *)second, 0);
}

START_TEST(host_cannot_read_device_memory)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], (void *)f.x, 1), -1);
}

START_TEST(capacity_runs_out)
{
    sim_set(SIM_CAPACITY, (uint64_t)2 * BLOCK);
    size_t available;
    CUdeviceptr rest;
    OK(cuMemGetInfo(&available, NULL));
    RETURNS(cuMemAlloc(&rest, available + 1), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemAlloc(&rest, available));
}

START_TEST(pool_memory_goes_in_stream_order)
{
    CUdeviceptr pooled;
    OK(cuMemAllocAsync(&pooled, sizeof(uint32_t), f.blocking[0]));
    store(f.blocking[0], pooled, 3);
    move(f.blocking[0], f.x, pooled);
    OK(cuMemFreeAsync(pooled, f.blocking[0]));
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), 3);
    ck_assert_ptr_null(sim_memory(pooled, 1));
}

START_TEST(kernel_reaches_host_memory_only_with_hmm)
{
    uint32_t host = 0;
    sim_set(SIM_HMM, (uint64_t)_i);
    store(NULL, (uintptr_t)&host, 1);
    RETURNS(cuCtxSynchronize(), _i ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS);
    ck_assert_int_eq(host, _i);
}

START_TEST(kernel_reaches_another_device_only_as_its_peer)
{
    CUcontext other;
    CUdeviceptr remote;
    OK(cuDevicePrimaryCtxRetain(&other, 1));
    OK(cuCtxPushCurrent(other));
    OK(cuMemAlloc(&remote, sizeof(uint32_t)));
    OK(cuCtxPopCurrent(NULL));
    if (_i)
        OK(cuCtxEnablePeerAccess(other, 0));
    CUdeviceptr seen;
    RETURNS(cuPointerGetAttribute(&seen, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, remote),
            _i ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
    store(NULL, remote, 1);
    RETURNS(cuCtxSynchronize(), _i ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS);
}

START_TEST(exported_memory_is_shared_with_another_process)
{
    CUipcMemHandle handle;
    OK(cuIpcGetMemHandle(&handle, f.x));
    pid_t child = fork();
    if (child == 0) {
        bool refused = cuCtxSynchronize() == CUDA_ERROR_NOT_INITIALIZED;
        fixture_start(0, SIM_LAZY);
        _exit(!refused || cuIpcOpenMemHandle(&f.y, handle, 0) || cuMemsetD32(f.y, 9, 1) ||
              cuIpcCloseMemHandle(f.y));
    }
    int status = -1;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
    ck_assert_uint_eq(peek(f.x), 9);
}

START_TEST(one_block_may_be_mapped_twice)
{
    CUmemAllocationProp properties = {.location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle block;
    CUdeviceptr range;
    size_t unit;
    OK(cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    OK(cuMemCreate(&block, unit, &properties, 0));
    OK(cuMemAddressReserve(&range, 2 * unit, 0, 0, 0));
    OK(cuMemMap(range, unit, 0, block, 0));
    OK(cuMemMap(range + unit, unit, 0, block, 0));
    OK(cuMemRelease(block));
    store(NULL, range, 5);
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(range + unit), 5);
    OK(cuMemUnmap(range, 2 * unit));
    OK(cuMemAddressFree(range, 2 * unit));
}

START_TEST(variables_start_with_their_initial_values)
{
    sim_register_variable("plain", sizeof(uint32_t), &(uint32_t){4}, false);
    sim_register_variable("managed", sizeof(uint32_t), &(uint32_t){6}, true);
    CUlibrary library;
    CUdeviceptr address;
    OK(cuLibraryLoadData(&library, "image", NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetGlobal(&address, NULL, library, "plain"));
    ck_assert_uint_eq(peek(address), 4);
    RETURNS(cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
    RETURNS(cuLibraryGetManaged(&address, NULL, library, "plain"), CUDA_ERROR_NOT_FOUND);
    OK(cuLibraryGetManaged(&address, NULL, library, "managed"));
    ck_assert_uint_eq(*(uint32_t *)address, 6);
}

START_TEST(holds_a_million_allocations_and_many_streams)
{
    /* Check records each assertion in a file, so the results are summed. */
    unsigned errors = 0;
    for (int i = 0; i < 1000000; i++)
        errors |= cuMemAlloc(&f.y, sizeof(uint32_t));
    for (int i = 0; i < 10000; i++) {
        CUstream stream = NULL;
        errors |= cuStreamCreate(&stream, 0);
        errors |= cuMemsetD32Async(f.y, 1, 1, stream);
    }
    ck_assert_uint_eq(errors, 0);
    OK(cuStreamSynchronize(NULL));
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), 0);
}

void add_memory_tests(TCase *tests)
{
    tcase_add_loop_test(tests, free_and_module_load_wait_for_every_stream, 0, 2);
    tcase_add_test(tests, addresses_are_adjacent_and_come_back_clean);
    tcase_add_test(tests, host_cannot_read_device_memory);
    tcase_add_test(tests, capacity_runs_out);
    tcase_add_test(tests, pool_memory_goes_in_stream_order);
    tcase_add_loop_test(tests, kernel_reaches_host_memory_only_with_hmm, 0, 2);
    tcase_add_loop_test(tests, kernel_reaches_another_device_only_as_its_peer, 0, 2);
    tcase_add_test(tests, exported_memory_is_shared_with_another_process);
    tcase_add_test(tests, one_block_may_be_mapped_twice);
    tcase_add_test(tests, variables_start_with_their_initial_values);
    tcase_add_test(tests, holds_a_million_allocations_and_many_streams);
}
