/* Wrapping at link time catches the library's allocations alone, whichever allocator serves them.
 */
#include "failing_host.h"

#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>

#define WRAP(name, failure, parameters, arguments) \
    void *__real_##name parameters;                \
    void *__wrap_##name parameters                 \
    {                                              \
        if (!host_allocation_fails(#name))         \
            return __real_##name arguments;        \
        errno = ENOMEM;                            \
        return failure;                            \
    }

WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(mmap, MAP_FAILED, (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
