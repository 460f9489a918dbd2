/* The fill-only library as a file: what it exports, and how a program finds it. */
#include "harness/suite.h"

#include <asyncfill/preload.h>
#include <cuda.h>
#include <stdio.h>

static void *open_library(int flags)
{
    void *library = dlopen(build_path("lib/libasyncfill_fill.so.0"), RTLD_NOW | flags);
    ck_assert_msg(library, "%s", dlerror());
    return library;
}

START_TEST(the_helper_says_whether_the_api_is_there)
{
    struct asyncfill_api api;
    ck_assert_int_eq(asyncfill_api_find(&api), 0);
    ck_assert(!api.fill && !api.error_get);
    open_library(RTLD_GLOBAL);
    ck_assert_int_eq(asyncfill_api_find(&api), 1);

    int number = api.version_get();
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", number / 10000, number / 100 % 100, number % 100);
    ck_assert_str_eq(version, PROJECT_VERSION);
}

START_TEST(it_interposes_nothing_and_leaves_the_driver_unopened)
{
    void *library = open_library(RTLD_LOCAL);
    ck_assert_ptr_nonnull(dlvsym(library, "asyncfill_fill", "ASYNCFILL_0.1"));
    ck_assert_ptr_null(dlsym(library, "cuGetProcAddress_v2"));
    ck_assert_ptr_null(dlsym(library, "fill_by_kernel"));
    ck_assert_ptr_eq(dlsym(library, "dlsym"), dlsym(RTLD_DEFAULT, "dlsym"));
    ck_assert_ptr_null(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
}

START_TEST(a_machine_with_no_gpu_gets_a_sentence)
{
    struct asyncfill_api api;
    open_library(RTLD_GLOBAL);
    ck_assert_int_eq(asyncfill_api_find(&api), 1);
    ck_assert_int_ne(api.fill_prepare(NULL), CUDA_SUCCESS);
    ck_assert_ptr_nonnull(strstr(api.error_get(), "CUDA driver"));
}

Suite *test_suite(void)
{
    TCase *library = tcase_create("library");
    tcase_add_test(library, the_helper_says_whether_the_api_is_there);
    tcase_add_test(library, it_interposes_nothing_and_leaves_the_driver_unopened);
    if (!have_gpu())
        tcase_add_test(library, a_machine_with_no_gpu_gets_a_sentence);
    Suite *suite = suite_create("fill library");
    suite_add_tcase(suite, library);
    return suite;
}
