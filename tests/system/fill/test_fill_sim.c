/* The API on the simulated driver: the shared tests, and what only a simulation can arrange. */
#include "device.h"
#include "harness/fill_cases.h"
#include "harness/suite.h"
#include "sim/fill/sim_kernels.h"
#include "sim/sim.h"

#include <asyncfill/asyncfill.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const bool device_simulated = true;
const char device_module_image[] = "any image has the registered kernels";

static enum sim_step poll_word(struct sim_launch *launch)
{
    unsigned word = *(unsigned *)sim_memory(SIM_PARAMETER(launch, 0, uint64_t), sizeof word);
    if (word == CASE_POISON * 0x01010101U)
        return SIM_WAITING;
    *(unsigned *)sim_memory(SIM_PARAMETER(launch, 1, uint64_t), sizeof word) = word;
    return SIM_DONE;
}

static uint64_t launches(void)
{
    return sim_calls("cuLaunchKernel") + sim_calls("cuLaunchKernelEx");
}

START_TEST(no_fill_holds_the_host)
{
    case_seed(30);
    if (_i)
        OK(asyncfill_fill_prepare(NULL));
    char *memories[3];
    for (enum test_memory kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++)
        memories[kind] = device_allocate(kind, 20000);
    unsigned *flag = device_allocate(MEMORY_DEVICE, sizeof *flag);
    device_start_polling(flag, NULL);

    uint64_t waits = sim_count(SIM_HOST_WAITS);
    for (size_t i = 0; i < 60; i++) {
        struct fill_case c;
        case_random(&c, 500);
        const struct fill_shape *s = &c.shape;
        OK(asyncfill_fill_3d(memories[i % 3] + s->dst, s->pitch, s->slice_pitch, s->value,
                             s->value_size, s->width / s->value_size, s->height, s->depth, NULL));
    }
    ck_assert_uint_eq(sim_count(SIM_HOST_WAITS), waits);
    OK(asyncfill_fill(flag, "go!", 4, 1, device_stream(CU_STREAM_NON_BLOCKING)));
}

START_TEST(the_engine_follows_the_shape)
{
    OK(asyncfill_fill_prepare(NULL));
    char *memory = device_allocate(MEMORY_DEVICE, 1 << 20);
    OK(asyncfill_fill(memory, &(double){0}, sizeof(double), 2, NULL));
    OK(asyncfill_fill(memory, &(float){1}, sizeof(float), 1, NULL));
    ck_assert_uint_eq(launches(), 0);
    OK(CU(cuCtxSynchronize)());
    OK(asyncfill_fill_2d(memory, 512, "x", 1, 64, 2000, NULL));
    OK(asyncfill_fill(memory + 1, &(float){1}, sizeof(float), 1, NULL));
    ck_assert_uint_eq(launches(), 2);

    struct asyncfill_item flags[64];
    for (size_t i = 0; i < 64; i++)
        flags[i] = (struct asyncfill_item){memory + 16 * i, "12345678", 1 + i % 8, 1};
    OK(asyncfill_fill_batch(flags, 64, NULL));
    ck_assert_uint_eq(launches(), 3);
    ck_assert_uint_eq(sim_calls("cuModuleLoadData"), 1);
}

START_TEST(fills_that_always_follow_other_work_still_get_the_kernels)
{
    char *memory = device_allocate(MEMORY_DEVICE, 3000);
    for (int i = 0; i < 100; i++) {
        OK(CU(cuMemsetD8Async)((CUdeviceptr)memory, 0, 3000, NULL));
        OK(asyncfill_fill(memory, "abc", 3, 1000, NULL));
        OK(CU(cuCtxSynchronize)());
    }
    ck_assert_uint_gt(launches(), 0);
    ck_assert_uint_eq(sim_calls("cuModuleLoadData"), 1);
}

static const CUresult too_old[] = {CUDA_ERROR_NO_BINARY_FOR_GPU, CUDA_ERROR_INVALID_IMAGE,
                                   CUDA_ERROR_UNSUPPORTED_PTX_VERSION};

START_TEST(an_old_gpu_or_driver_gets_the_portable_kernels)
{
    sim_fail_call("cuModuleLoadData", 1, (int)too_old[_i]);
    OK(asyncfill_fill_prepare(NULL));
    OK(asyncfill_fill(device_allocate(MEMORY_DEVICE, 3000), "abc", 3, 1000, NULL));
    ck_assert_uint_eq(launches(), 1);
}

START_TEST(a_kernel_that_cannot_load_is_reported_once)
{
    FILE *log = tmpfile();
    ck_assert(log && dup2(fileno(log), STDERR_FILENO) >= 0);
    sim_set(SIM_MODULE_ERROR, CUDA_ERROR_NO_BINARY_FOR_GPU);
    case_seed(31);
    unsigned char *memory = device_allocate(MEMORY_DEVICE, 50000);
    for (size_t i = 0; i < 300; i++) {
        struct fill_case c;
        case_random(&c, 20000);
        const struct fill_shape *s = &c.shape;
        device_poison(memory, c.size);
        OK(asyncfill_fill_3d(memory + s->dst, s->pitch, s->slice_pitch, s->value, s->value_size,
                             s->width / s->value_size, s->height, s->depth, NULL));
        case_check(&c, device_read(memory, c.size));
    }
    ck_assert_int_eq(asyncfill_fill_prepare(NULL), CUDA_ERROR_NO_BINARY_FOR_GPU);
    ck_assert_uint_eq(sim_calls("cuModuleLoadData"), 2); /* the fatbin and the portable PTX */

    char text[500] = "";
    ck_assert_int_gt(pread(fileno(log), text, sizeof text - 1, 0), 0);
    ck_assert_str_eq(text, "asyncfill: the fill kernel cannot be loaded "
                           "(CUDA_ERROR_NO_BINARY_FOR_GPU); using the driver's calls instead\n");
}

START_TEST(a_failed_launch_is_returned_and_explained)
{
    OK(asyncfill_fill_prepare(NULL));
    void *memory = device_allocate(MEMORY_DEVICE, 3);
    sim_fail_call("cuLaunchKernelEx", 1, CUDA_ERROR_OUT_OF_MEMORY);
    ck_assert_int_eq(asyncfill_fill(memory, "abc", 3, 1, NULL), CUDA_ERROR_OUT_OF_MEMORY);
    ck_assert_str_eq(asyncfill_error_get(), "cannot submit the fill: CUDA_ERROR_OUT_OF_MEMORY (2)");
}

START_TEST(a_stream_of_another_device_takes_its_own_memory)
{
    CUcontext first = NULL;
    CUcontext second = NULL;
    OK(CU(cuCtxGetCurrent)(&first));
    OK(CU(cuDevicePrimaryCtxRetain)(&second, 1));
    OK(CU(cuCtxSetCurrent)(second));
    void *far = device_allocate(MEMORY_DEVICE, 3);
    CUstream stream = device_stream(CU_STREAM_DEFAULT);
    OK(CU(cuCtxSetCurrent)(first));

    OK(asyncfill_fill(far, "abc", 3, 1, stream));
    CUcontext after = NULL;
    OK(CU(cuCtxGetCurrent)(&after));
    ck_assert_ptr_eq(after, first);
    OK(CU(cuCtxSetCurrent)(second));
    ck_assert_mem_eq(device_read(far, 3), "abc", 3);
}

START_TEST(the_first_cuda_call_fills_host_memory_that_the_device_reaches)
{
    sim_set(SIM_HMM, 1);
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    /* Far from where mmap looks first, so that the hole stays one. */
    void *far = (void *)UINT64_C(0x300000000000);
    char *pages = mmap(far, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(munmap(pages + page, page));
    ck_assert_int_eq(asyncfill_fill(pages, "x", 1, page + 1, NULL), CUDA_ERROR_INVALID_VALUE);
    ck_assert_ptr_nonnull(strstr(asyncfill_error_get(), "writable host memory"));
    OK(asyncfill_fill(pages, "x", 1, 2, NULL));
    ck_assert_str_eq(pages, "");
    sim_progress();
    ck_assert_str_eq(pages, "xx");
}

START_TEST(no_device_is_an_error_with_a_sentence)
{
    sim_set(SIM_DEVICES, 0);
    char byte = 0;
    ck_assert_str_eq(asyncfill_error_get(), "");
    OK(asyncfill_fill(&byte, "x", 1, 0, NULL));
    ck_assert_int_eq(asyncfill_fill(&byte, "x", 1, 1, NULL), CUDA_ERROR_NO_DEVICE);
    ck_assert_ptr_nonnull(strstr(asyncfill_error_get(), "CUDA_ERROR_NO_DEVICE"));
}

Suite *test_suite(void)
{
    sim_register_fill_kernels();
    sim_register_kernel(&(struct sim_kernel){"poll", poll_word, {8, 8}});
    sim_register_variable("device_symbol", 256, NULL, false);
    sim_register_variable("constant_symbol", 256, NULL, false);

    Suite *suite = fill_suite("fills on the simulated driver");
    TCase *arranged = device_case(suite, "arranged");
    tcase_add_loop_test(arranged, no_fill_holds_the_host, 0, 2);
    tcase_add_test(arranged, the_engine_follows_the_shape);
    tcase_add_test(arranged, fills_that_always_follow_other_work_still_get_the_kernels);
    tcase_add_loop_test(arranged, an_old_gpu_or_driver_gets_the_portable_kernels, 0,
                        COUNT(too_old));
    tcase_add_test(arranged, a_kernel_that_cannot_load_is_reported_once);
    tcase_add_test(arranged, a_failed_launch_is_returned_and_explained);
    tcase_add_test(arranged, a_stream_of_another_device_takes_its_own_memory);

    TCase *cold = tcase_create("cold");
    tcase_add_test(cold, the_first_cuda_call_fills_host_memory_that_the_device_reaches);
    tcase_add_test(cold, no_device_is_an_error_with_a_sentence);
    suite_add_tcase(suite, cold);
    return suite;
}
