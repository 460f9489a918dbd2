/* What a launch checks and takes with it, and hosts that wait for another thread's launch. */
#include "context_fixture.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

enum {
    LATE_US = 30000
};

static const CUfunction_attribute shared_limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

static CUresult launch_shaped(void *function, unsigned blocks, unsigned shared_bytes)
{
    return cuLaunchKernel(function, blocks, 1, 1, 1, 1, 1, shared_bytes, NULL, (void *[]){&f.x},
                          NULL);
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    int value;
    OK(cuFuncGetAttribute(&value, attribute, function));
    return value;
}

static const struct {
    unsigned grid[3], block[3];
    bool valid;
} shapes[] = {
    {{INT_MAX, USHRT_MAX, USHRT_MAX}, {4, 4, 64}, true},
    {{1, 0, 1}, {1, 1, 1}, false},
    {{INT_MAX + 1U, 1, 1}, {1, 1, 1}, false},
    {{1, USHRT_MAX + 1, 1}, {1, 1, 1}, false},
    {{1, 1, USHRT_MAX + 1}, {1, 1, 1}, false},
    {{1, 1, 1}, {0, 1, 1}, false},
    {{1, 1, 1}, {33, 32, 1}, false},
    {{1, 1, 1}, {1, 1, 65}, false},
};

START_TEST(shape_has_limits)
{
    const unsigned *grid = shapes[_i].grid;
    const unsigned *block = shapes[_i].block;
    RETURNS(cuLaunchKernel(function_named("poll"), grid[0], grid[1], grid[2], block[0], block[1],
                           block[2], 0, NULL, (void *[]){&f.x}, NULL),
            shapes[_i].valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
}

START_TEST(shared_limit_of_a_function_overrides_its_kernels)
{
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    OK(cuLibraryLoadData(&library, "image", NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetKernel(&kernel, library, "poll"));
    OK(cuKernelGetFunction(&function, kernel));
    OK(launch_shaped(kernel, 1, SIM_SHARED_BYTES));
    OK(cuKernelSetAttribute(shared_limit, SIM_SHARED_BYTES_OPT_IN, kernel, 1));
    RETURNS(launch_shaped(kernel, 1, SIM_SHARED_BYTES + 1), CUDA_ERROR_INVALID_VALUE);
    OK(cuKernelSetAttribute(shared_limit, SIM_SHARED_BYTES_OPT_IN, kernel, 0));
    OK(launch_shaped(function, 1, SIM_SHARED_BYTES_OPT_IN));
    RETURNS(cuFuncSetAttribute(function, shared_limit, SIM_SHARED_BYTES_OPT_IN + 1),
            CUDA_ERROR_INVALID_VALUE);
    OK(cuFuncSetAttribute(function, shared_limit, 8));
    OK(cuKernelSetAttribute(shared_limit, 16, kernel, 0));
    ck_assert_int_eq(attribute_of(function, shared_limit), 8);
    RETURNS(launch_shaped(kernel, 1, 9), CUDA_ERROR_INVALID_VALUE);
}

START_TEST(grid_must_be_whole_clusters)
{
    CUfunction function = function_named("poll");
    sim_mark_kernel("poll", &(struct sim_kernel_traits){.cluster = {2, 1, 1}});
    ck_assert_int_eq(attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH), 2);
    ck_assert_int_eq(attribute_of(function, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH), 1);
    OK(launch_shaped(function, 4, 0));
    RETURNS(launch_shaped(function, 3, 0), CUDA_ERROR_INVALID_CLUSTER_SIZE);

    sim_mark_kernel("poll", &(struct sim_kernel_traits){.needs_cluster = true});
    ck_assert_int_eq(attribute_of(function, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET), 1);
    RETURNS(launch_shaped(function, 4, 0), CUDA_ERROR_INVALID_CLUSTER_SIZE);
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                 .value.clusterDim = {2, 1, 1}};
    OK(cuLaunchKernelEx(&(CUlaunchConfig){4, 1, 1, 1, 1, 1, 0, NULL, &cluster, 1}, function,
                        (void *[]){&f.x}, NULL));
    sim_mark_kernel("poll", &(struct sim_kernel_traits){0});
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

START_TEST(launch_takes_the_texture_reference_as_it_is)
{
    CUtexref reference;
    struct description *seen;
    OK(cuMemHostAlloc((void **)&seen, sizeof *seen, 0));
    OK(cuModuleGetTexRef(&reference, f.module, "texture"));
    OK(cuTexRefSetAddress(NULL, reference, f.x, sizeof(uint32_t)));
    OK(cuTexRefSetFlags(reference, CU_TRSF_READ_AS_INTEGER));
    OK(cuLaunchKernel(function_named("describe"), 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&seen},
                      NULL));
    OK(cuTexRefSetAddress(NULL, reference, f.y, sizeof(uint32_t)));
    OK(cuTexRefSetFlags(reference, 0));
    OK(cuCtxSynchronize());
    ck_assert(seen->texture.address == f.x && seen->texture.flags == CU_TRSF_READ_AS_INTEGER);
}

static void *store_late(void *flag)
{
    usleep(LATE_US);
    OK(cuCtxPushCurrent(f.context));
    store(f.non_blocking[1], (uintptr_t)flag, 1);
    return NULL;
}

START_TEST(host_that_only_polls_sees_another_threads_launch)
{
    uint32_t *flag = (uint32_t *)pinned_word();
    pthread_t thread;
    sim_set(SIM_BACKGROUND_US, _i ? 100 : 0);
    ck_assert(!pthread_create(&thread, NULL, store_late, flag));
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE))
        if (!_i)
            sim_progress();
    ck_assert(!pthread_join(thread, NULL));
}

START_TEST(wait_that_a_late_launch_releases_is_no_deadlock)
{
    CUdeviceptr flag = pinned_word();
    pthread_t thread;
    poll_flag(f.non_blocking[0], flag, 1);
    ck_assert(!pthread_create(&thread, NULL, store_late, (void *)flag));
    OK(cuStreamSynchronize(f.non_blocking[0]));
    ck_assert(!pthread_join(thread, NULL));
}

void add_launch_tests(TCase *tests)
{
    tcase_add_loop_test(tests, shape_has_limits, 0, COUNT(shapes));
    tcase_add_test(tests, shared_limit_of_a_function_overrides_its_kernels);
    tcase_add_test(tests, grid_must_be_whole_clusters);
    tcase_add_test(tests, launch_takes_the_texture_reference_as_it_is);
    tcase_add_loop_test(tests, host_that_only_polls_sees_another_threads_launch, 0, 2);
    tcase_add_test(tests, wait_that_a_late_launch_releases_is_no_deadlock);
}
