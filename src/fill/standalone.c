/* The fill-only library's side of host.h. */
#include "base/driver.h"
#include "fill/host.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

static _Thread_local CUstream current_stream;

static void open_driver(char *problem, size_t size)
{
    void *library = dlopen(DRIVER_SONAME, RTLD_LAZY);
    if (!library) {
        snprintf(problem, size, "cannot open the CUDA driver: %s", dlerror());
        return;
    }
    const char *missing = driver_bind(library, dlsym);
    if (missing)
        snprintf(problem, size,
                 "the CUDA driver is too old: it lacks %s, and one for " DRIVER_OLDEST
                 " or later is needed",
                 missing);
}

const char *fill_host_open_driver(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool tried;
    static char problem[200];
    if (!tried) {
        pthread_mutex_lock(&lock);
        if (!tried)
            open_driver(problem, sizeof problem);
        tried = true;
        pthread_mutex_unlock(&lock);
    }
    return *problem ? problem : NULL;
}

CUresult fill_host_submit(CUstream stream, const struct fill_shape *shapes,
                          const struct fill_span *spans, size_t count,
                          CUresult (*submit)(void *job, CUstream stream), void *job)
{
    (void)shapes;
    (void)spans;
    (void)count;
    return submit(job, stream);
}

CUstream fill_host_current_stream(void)
{
    return current_stream;
}

void fill_host_set_current_stream(CUstream stream)
{
    current_stream = stream;
}
