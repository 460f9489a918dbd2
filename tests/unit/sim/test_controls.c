/* Look-ups, handles, parameters and injected failures. */
#include "context_fixture.h"

#include <dlfcn.h>
#include <string.h>

static const struct {
    const char *name;
    int version;
    cuuint64_t flags;
    const char *symbol;
} lookups[] = {
    {"cuMemcpyHtoD", 2000, 0, "cuMemcpyHtoD"},
    {"cuMemcpyHtoD", 12000, 0, "cuMemcpyHtoD_v2"},
    {"cuMemcpyHtoD", 7000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, "cuMemcpyHtoD_v2_ptds"},
    {"cuMemAlloc", 7000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, "cuMemAlloc_v2"},
    {"cuGetProcAddress", 11030, 0, "cuGetProcAddress"},
    {"cuGetProcAddress", 12000, 0, "cuGetProcAddress_v2"},
};

START_TEST(resolver_chooses_by_version_and_flag)
{
    void *function = NULL;
    OK(cuGetProcAddress(lookups[_i].name, &function, lookups[_i].version, lookups[_i].flags, NULL));
    ck_assert_ptr_nonnull(function);
    ck_assert_ptr_eq(function, dlsym(RTLD_DEFAULT, lookups[_i].symbol));
}

START_TEST(resolver_says_why_it_found_nothing)
{
    void *function;
    CUdriverProcAddressQueryResult status;
    OK(cuGetProcAddress("cuCtxGetId", &function, 11000, 0, &status));
    ck_assert(!function && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
    sim_hide("cuCtxGetId");
    OK(cuGetProcAddress("cuCtxGetId", &function, 12000, 0, &status));
    ck_assert(!function && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

START_TEST(exports_all_that_the_library_requires)
{
#define FUNCTION(member, symbol, need, ...) \
    ck_assert_msg(strcmp(#need, "OPTIONAL") == 0 || dlsym(RTLD_DEFAULT, #symbol), #symbol);
#include "base/driver.def"
#undef FUNCTION
}

START_TEST(stream_handle_comes_back_with_a_new_id)
{
    unsigned long long ids[2];
    CUstream again;
    OK(cuStreamGetId(f.blocking[0], &ids[0]));
    OK(cuStreamDestroy(f.blocking[0]));
    RETURNS(cuStreamQuery(f.blocking[0]), CUDA_ERROR_INVALID_HANDLE);
    OK(cuStreamCreate(&again, 0));
    OK(cuStreamGetId(again, &ids[1]));
    ck_assert(again == f.blocking[0] && ids[0] != ids[1]);
}

START_TEST(parameters_may_come_packed)
{
    CUfunction function;
    OK(cuModuleGetFunction(&function, f.module, "store"));
    uint64_t packed[] = {f.x, 8};
    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
    RETURNS(cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, NULL, NULL, extra),
            CUDA_ERROR_INVALID_VALUE);
    packed[1] = 0;
    OK(cuCtxSynchronize());
    ck_assert_uint_eq(peek(f.x), 8);
}

START_TEST(nth_call_fails_once_and_does_nothing)
{
    if (_i)
        sim_fail_from("test_sim", 2, CUDA_ERROR_UNKNOWN);
    else
        sim_fail_call("cuMemsetD8_v2", 2, CUDA_ERROR_UNKNOWN);
    for (int call = 1; call <= 3; call++)
        RETURNS(cuMemsetD8(f.x, 0, 1), call == 2 ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS);
    ck_assert_uint_eq(sim_calls("cuMemsetD8_v2"), 3);
    ck_assert_uint_eq(sim_count(SIM_UNFINISHED), 2);
    ck_assert_uint_eq(sim_count(SIM_FAILURES), 1);
}

START_TEST(fault_may_be_any_error_and_unrecorded_events_return_it)
{
    sim_set(SIM_FAULT_ERROR, CUDA_ERROR_ASSERT);
    store(NULL, 0, 1);
    sim_progress();
    RETURNS(cuEventQuery(f.event), CUDA_ERROR_ASSERT);
    RETURNS(cuEventSynchronize(f.event), CUDA_ERROR_ASSERT);
    RETURNS(cuCtxSynchronize(), CUDA_ERROR_ASSERT);
}

void add_control_tests(TCase *tests)
{
    tcase_add_test(tests, fault_may_be_any_error_and_unrecorded_events_return_it);
    tcase_add_loop_test(tests, resolver_chooses_by_version_and_flag, 0, COUNT(lookups));
    tcase_add_test(tests, resolver_says_why_it_found_nothing);
    tcase_add_test(tests, exports_all_that_the_library_requires);
    tcase_add_test(tests, stream_handle_comes_back_with_a_new_id);
    tcase_add_test(tests, parameters_may_come_packed);
    tcase_add_loop_test(tests, nth_call_fails_once_and_does_nothing, 0, 2);
}
