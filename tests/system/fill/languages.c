/* The forms for each language. */
#include "device.h"
#include "harness/fill_cases.h"

#include <asyncfill/preload.h>
#include <complex.h>

/* Each returns 0, or the line of its first failed check. */
int check_c89(void *managed);
int check_cxx(void *managed);
int check_fortran(void *managed);

/* For them. */
void device_wait(void);

enum {
    MANAGED_SIZE = 1 << 20
};

void device_wait(void)
{
    OK(CU(cuCtxSynchronize)());
}

#define CHECK_GENERIC(type, value, memory)         \
    do {                                           \
        __typeof__(type) *array = (memory);        \
        OK(ASYNCFILL_FILL(array, value, 5, NULL)); \
        device_wait();                             \
        ck_assert(array[4] == (type)(value));      \
    } while (0)

static void check_generic(void *managed)
{
    CHECK_GENERIC(float, 1, managed);
    CHECK_GENERIC(double, 0.1F, managed);
    CHECK_GENERIC(long double, 2.5, managed);
    CHECK_GENERIC(short, -3, managed);
    CHECK_GENERIC(uint64_t, -1, managed);
    CHECK_GENERIC(_Bool, 2, managed);
    CHECK_GENERIC(double complex, 1 + 2 * I, managed);

    int *next = managed;
    int value = 7;
    /* NOLINTNEXTLINE(bugprone-macro-repeated-side-effects): that is the test */
    OK(ASYNCFILL_FILL(next++, value++, 1, NULL));
    device_wait();
    ck_assert(next[-1] == 7 && next - 1 == managed && value == 8);
}

START_TEST(c_and_cxx)
{
    void *managed = device_allocate(MEMORY_MANAGED, MANAGED_SIZE);
    check_generic(managed);
    ck_assert_int_eq(check_c89(managed), 0);
#ifdef HAVE_CXX
    ck_assert_int_eq(check_cxx(managed), 0);
#endif
}

#ifdef HAVE_FORTRAN
START_TEST(fortran)
{
    ck_assert_int_eq(check_fortran(device_allocate(MEMORY_MANAGED, MANAGED_SIZE)), 0);
}
#endif

void add_language_tests(Suite *suite)
{
    TCase *languages = device_case(suite, "languages");
    tcase_add_test(languages, c_and_cxx);
#ifdef HAVE_FORTRAN
    tcase_add_test(languages, fortran);
#endif
}
