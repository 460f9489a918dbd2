/* Bad input names its cause, writes nothing and leaves the context usable. */
#include "device.h"
#include "harness/fill_cases.h"

#include <asyncfill/asyncfill.h>
#include <string.h>

enum {
    SIZE = 1000
};

#define REFUSED(call, cause)                                                              \
    do {                                                                                  \
        ck_assert_int_eq(call, CUDA_ERROR_INVALID_VALUE);                                 \
        ck_assert_msg(strstr(asyncfill_error_get(), cause), "%s", asyncfill_error_get()); \
    } while (0)

static const unsigned char value[ASYNCFILL_VALUE_SIZE_MAX + 1] = "twelve bytes";

static void check_untouched_and_usable(unsigned char *dst)
{
    unsigned char expected[SIZE];
    memset(expected, CASE_POISON, SIZE);
    case_paint(&(struct fill_shape){SIZE - 12, 12, 1, 1, 0, 0, value, 12}, expected);
    OK(asyncfill_fill(dst + SIZE - 12, value, 12, 1, NULL));
    ck_assert_mem_eq(device_read(dst, SIZE), expected, SIZE);
}

static void refuse_bad_lines_and_boxes(unsigned char *dst)
{
    REFUSED(asyncfill_fill(NULL, value, 4, 1, NULL), "dst is null");
    REFUSED(asyncfill_fill(dst, NULL, 4, 1, NULL), "value is null");
    REFUSED(asyncfill_fill(dst, value, 0, 1, NULL), "value_size is 0");
    REFUSED(asyncfill_fill(dst, value, 4097, 1, NULL), "value_size is 4097");
    REFUSED(asyncfill_fill(dst, value, 4, SIZE_MAX / 4 + 2, NULL), "overflows");
    REFUSED(asyncfill_fill(dst, value, 1, SIZE_MAX, NULL), "overflows");
    REFUSED(asyncfill_fill_2d(dst, 11, value, 4, 3, 2, NULL), "pitch is 11 bytes, below the 12");
    REFUSED(asyncfill_fill_2d(dst, SIZE_MAX / 2 + 1, value, 4, 3, 3, NULL), "overflows");
    REFUSED(asyncfill_fill_3d(dst, 16, 27, value, 4, 3, 2, 2, NULL), "slice_pitch is 27");
    REFUSED(asyncfill_fill_3d(dst, 16, 32, value, 4, 3, 2, SIZE_MAX / 32 + 2, NULL), "overflows");
}

static void refuse_bad_views(unsigned char *dst)
{
    const size_t counts[] = {3, 3};
    REFUSED(asyncfill_fill_strided(dst, value, 4, 16, counts, NULL, NULL), "rank is 16");
    REFUSED(asyncfill_fill_strided(dst, value, 4, 2, counts, NULL, NULL), "strides is null");
    REFUSED(asyncfill_fill_strided(dst, value, 4, 2, counts, (ptrdiff_t[]){8, 12}, NULL),
            "a stride is 12");
    REFUSED(asyncfill_fill_strided(dst, value, 4, 1, counts, (ptrdiff_t[]){PTRDIFF_MIN}, NULL),
            "overflows");
}

static void refuse_bad_batches(unsigned char *dst)
{
    struct asyncfill_item items[] = {
        {dst, value, 4, 1}, {NULL, NULL, 0, 0}, {dst, value, 1, SIZE + 1}};
    REFUSED(asyncfill_fill_batch(items, 3, NULL), "item 2: the range leaves its allocation");
    items[2].value_size = 0;
    REFUSED(asyncfill_fill_batch(items, 3, NULL), "item 2: value_size is 0");
    REFUSED(asyncfill_fill_batch(NULL, 1, NULL), "items is null");
    REFUSED(asyncfill_fill_batch(items, SIZE_MAX, NULL), "item_count is");
}

static void accept_empty_fills(unsigned char *dst)
{
    OK(asyncfill_fill(NULL, NULL, 0, 0, NULL));
    OK(asyncfill_fill_2d(dst, 16, value, 4, 4, 0, NULL));
    OK(asyncfill_fill_3d(dst, 16, 64, value, 4, 4, 4, 0, NULL));
    OK(asyncfill_fill_strided(dst, value, 4, 2, (size_t[]){2, 0}, (ptrdiff_t[]){4, 8}, NULL));
    OK(asyncfill_fill_batch(NULL, 0, NULL));
    OK(asyncfill_fill_batch(&(struct asyncfill_item){dst, value, 4, 0}, 1, NULL));
}

START_TEST(bad_arguments)
{
    unsigned char *dst = device_allocate(MEMORY_DEVICE, SIZE);
    refuse_bad_lines_and_boxes(dst);
    refuse_bad_views(dst);
    refuse_bad_batches(dst);
    accept_empty_fills(dst);
    check_untouched_and_usable(dst);
}

START_TEST(bad_destinations)
{
    for (enum test_memory kind = MEMORY_DEVICE; kind <= MEMORY_PINNED; kind++) {
        unsigned char *dst = device_allocate(kind, SIZE);
        REFUSED(asyncfill_fill(dst + SIZE - 11, value, 12, 1, NULL), "leaves its allocation");
        REFUSED(asyncfill_fill_2d(dst, 500, value, 1, 1, 3, NULL), "leaves its allocation");
        check_untouched_and_usable(dst);
    }
    REFUSED(asyncfill_fill(device_variable("device_symbol"), value, 1, 257, NULL),
            "leaves its allocation");

    void *freed = device_allocate(MEMORY_DEVICE, 4 << 20);
    OK(asyncfill_fill(freed, value, 1, 1, NULL));
    OK(CU(cuMemFree)((CUdeviceptr)freed));
    REFUSED(asyncfill_fill(freed, value, 1, 1, NULL), "freed pointer");
    REFUSED(asyncfill_fill(freed, value, 12, 1, NULL), "freed pointer");

    int reaches = 0;
    OK(CU(cuDeviceGetAttribute)(&reaches, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 0));
    unsigned char ordinary[12] = "";
    if (reaches)
        OK(asyncfill_fill(ordinary, value, 12, 1, NULL));
    else
        REFUSED(asyncfill_fill(ordinary, value, 12, 1, NULL), "ordinary host memory");
    OK(CU(cuCtxSynchronize)());
    ck_assert_int_eq(ordinary[11], reaches ? value[11] : 0);
}

void add_refusal_tests(Suite *suite)
{
    TCase *refusals = device_case(suite, "refusals");
    tcase_add_test(refusals, bad_arguments);
    tcase_add_test(refusals, bad_destinations);
}
