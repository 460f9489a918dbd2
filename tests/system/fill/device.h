/* A fresh context on whichever driver the program was built for, real or simulated. */
#ifndef TESTS_FILL_DEVICE_H
#define TESTS_FILL_DEVICE_H

#include <check.h>
#include <cuda.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A driver function by the name that cuda.h gives it. The GPU suite must start without a driver. */
#define CU(name) ((__typeof__(&(name)))driver_symbol(CU_QUOTE(name)))
#define CU_QUOTE(name) #name

#define OK(call) expect_success((int)(call), #call, __FILE__, __LINE__)

enum test_memory {
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_PINNED
};

/* Defined once for the simulated driver and once for a GPU. */
extern const bool device_simulated;
extern const char device_module_image[];

void *driver_symbol(const char *name);
void expect_success(int status, const char *call, const char *file, int line);

/* A case whose tests each get their own context, in which no fill has been made. */
TCase *device_case(Suite *suite, const char *name);

/* Poisoned memory, which lasts as long as the context. */
void *device_allocate(enum test_memory kind, size_t size);
void device_poison(void *memory, size_t size);

/* Waits for the device and copies the bytes. The copy lasts until the next call. */
const unsigned char *device_read(const void *memory, size_t size);

CUstream device_stream(unsigned flags);

/* Starts a kernel that polls a poisoned word until it changes, or gives up after some seconds.
 * Returns a word that will hold the last value that it saw. */
const unsigned *device_start_polling(const unsigned *word, CUstream stream);

/* The address of the 256-byte `device_symbol` or `constant_symbol`. */
void *device_variable(const char *name);

/* The tests that run on both drivers. */
void add_shape_tests(Suite *suite);
void add_refusal_tests(Suite *suite);
void add_stream_tests(Suite *suite);
void add_kernel_tests(Suite *suite);
void add_language_tests(Suite *suite);
Suite *fill_suite(const char *name);

#ifdef __cplusplus
}
#endif

#endif
