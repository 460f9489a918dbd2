/* Wrapping at link time catches the library's allocations alone, whichever allocator serves them.
 */
#include "failing_host.h"

#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>

#define WRAP(type, name, failure, parameters, arguments) \
    type __real_##name parameters;                       \
    type __wrap_##name parameters                        \
    {                                                    \
        if (!host_allocation_fails(#name))               \
            return __real_##name arguments;              \
        errno = ENOMEM;                                  \
        return failure;                                  \
    }

WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(void *, mmap, MAP_FAILED,
     (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
WRAP(int, pthread_attr_init, ENOMEM, (pthread_attr_t * attributes), (attributes))
