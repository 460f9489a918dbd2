/* The test bed: a fresh context on whichever driver the program was built for, real or simulated.
 */
#ifndef TESTS_FILL_DEVICE_H
#define TESTS_FILL_DEVICE_H

#include <check.h>
#include <cuda.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A driver function by the name that cuda.h gives it. The GPU suite must start without a driver. */
#define CU(name) ((__typeof__(&(name)))bed_symbol(CU_QUOTE(name)))
#define CU_QUOTE(name) #name

#define OK(call) bed_expect_success((int)(call), #call, __FILE__, __LINE__)

enum bed_memory {
    BED_DEVICE,
    BED_MANAGED,
    BED_PINNED
};

/* Defined once for the simulated driver and once for a GPU. */
extern const bool bed_simulated;
extern const char bed_module_image[];

void *bed_symbol(const char *name);
void bed_expect_success(int status, const char *call, const char *file, int line);

/* A case whose tests each get their own context, in which no fill has been made. */
TCase *bed_case(Suite *suite, const char *name);

/* Poisoned memory, which lasts as long as the context. */
void *bed_allocate(enum bed_memory kind, size_t size);
void bed_poison(void *memory, size_t size);

/* Waits for the device and copies the bytes. The copy lasts until the next call. */
const unsigned char *bed_read(const void *memory, size_t size);

CUstream bed_stream(unsigned flags);

/* Starts a kernel that polls a poisoned word until it changes, or gives up after some seconds.
 * Returns a word that will hold the last value that it saw. */
const unsigned *bed_start_polling(const unsigned *word, CUstream stream);

/* The address of the 256-byte `device_symbol` or `constant_symbol`. */
void *bed_variable(const char *name);

/* The tests that run on both drivers. */
void bed_add_shape_tests(Suite *suite);
void bed_add_refusal_tests(Suite *suite);
void bed_add_stream_tests(Suite *suite);
void bed_add_kernel_tests(Suite *suite);
void bed_add_language_tests(Suite *suite);
Suite *bed_suite(const char *name);

#ifdef __cplusplus
}
#endif

#endif
