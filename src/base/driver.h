/* The driver's own functions, found at run time. Calls through this table pass no hook. */
#ifndef ASYNCFILL_BASE_DRIVER_H
#define ASYNCFILL_BASE_DRIVER_H

#include <cuda.h>

#define DRIVER_SONAME "libcuda.so.1"
/* The oldest driver with every function that driver.def requires. */
#define DRIVER_OLDEST "CUDA 11.0"

struct driver {
#define FUNCTION(member, symbol, need, ...) CUresult (*member)(__VA_ARGS__);
#include "base/driver.def"
#undef FUNCTION
};

extern struct driver driver;

/* Fills `driver` from an open library. Returns NULL, or the name of a required function that it
 * lacks. The caller sees to it that this happens once. */
const char *driver_bind(void *library, void *(*lookup)(void *, const char *));

#endif
