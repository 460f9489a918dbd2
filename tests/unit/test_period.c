#include "base/period.h"
#include "harness/suite.h"

#include <stdlib.h>

enum {
    MOST = 4096,
    REPEATS = 16
};

/* Exactly as long as its contents, so that AddressSanitizer sees a read past them. */
static unsigned char *repeated(const unsigned char *element, size_t size)
{
    unsigned char *bytes = malloc(size * REPEATS);
    ck_assert_ptr_nonnull(bytes);
    for (size_t i = 0; i < REPEATS; i++)
        memcpy(bytes + i * size, element, size);
    return bytes;
}

static void expect_period(const unsigned char *element, size_t size)
{
    unsigned char *bytes = repeated(element, size);
    ck_assert_uint_eq(period_exact(bytes, size * REPEATS, MOST), size);
    ck_assert_uint_eq(period_exact(bytes, size * REPEATS, size - 1), 0);
    bytes[size * REPEATS - 1] ^= 1;
    ck_assert_uint_eq(period_exact(bytes, size * REPEATS, MOST), 0);
    free(bytes);
}

START_TEST(finds_varied_elements_of_every_size)
{
    unsigned char element[MOST];
    unsigned seed = 1;
    for (size_t i = 0; i < MOST; i++)
        element[i] = (unsigned char)(i ? 1 + rand_r(&seed) % 255 : 0);
    for (size_t size = 1; size <= MOST; size++)
        expect_period(element, size);
}

START_TEST(finds_elements_that_are_zero_but_for_one_byte)
{
    unsigned char element[MOST] = {0};
    for (size_t size = 1; size <= MOST; size++) {
        size_t at = (size - 1) * (size_t)_i / 2;
        element[at] = 1;
        expect_period(element, size);
        element[at] = 0;
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("period");
    TCase *tests = add_case(suite, "period", 60);
    tcase_add_test(tests, finds_varied_elements_of_every_size);
    tcase_add_loop_test(tests, finds_elements_that_are_zero_but_for_one_byte, 0, 3);
    return suite;
}
