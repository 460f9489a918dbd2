#include "report/report.h"

#include <string.h>

enum {
    SMALL_COPY = 64 << 10
};

static bool in_library(const struct site *site)
{
    return strcmp(site->callsite->call, site->callsite->api) != 0 && site->kind != KIND_LAUNCH;
}

static bool in_thrust(const struct site *site)
{
    return name_starts(site->callsite->call, "thrust::");
}

/* The name in the API that the program uses. */
static const char *spelled(const struct site *site, const char *runtime, const char *driver)
{
    return name_starts(site->callsite->api, "cuda") ? runtime : driver;
}

static const char *async_form(const struct site *site)
{
    const char *api = site->callsite->api;
    return strstr(api, "Async") ? api : pool_format("%sAsync", api);
}

static const char *pinned_memory(const struct site *site)
{
    return pool_format("pinned memory (%s)", spelled(site, "cudaMallocHost", "cuMemAllocHost"));
}

static const char *for_blocking_copy(const struct site *site)
{
    if (in_library(site))
        return "keep the data on the device, or move it once, outside the loop";
    if (site->kind != KIND_UPLOAD)
        return pool_format("use %s%s%s, and wait only where the result is read", async_form(site),
                           site->memory == MEMORY_PINNED ? "" : " into ",
                           site->memory == MEMORY_PINNED ? "" : pinned_memory(site));
    if (site->memory == MEMORY_PINNED)
        return pool_format("use %s, and leave the source alone until it ends", async_form(site));
    if (site->bytes / site->cost.calls <= SMALL_COPY)
        return pool_format("use %s in the kernel's stream, or pass the value as an argument",
                           async_form(site));
    return pool_format("use %s from %s", async_form(site), pinned_memory(site));
}

static const char *for_barrier(const struct site *site)
{
    if (in_thrust(site))
        return "give Thrust a stream: thrust::cuda::par_nosync.on(stream)";
    if (site->kind == KIND_LAUNCH)
        return "launch it in a stream of its own, and order it with events";
    if (in_library(site))
        return "give the library a stream";
    if (site->kind == KIND_EVENT_RECORD || site->kind == KIND_EVENT_WAIT)
        return "name the stream that the event is about";
    return pool_format("use %s in the stream that uses the memory", async_form(site));
}

static const char *for_free(const struct site *site)
{
    if (in_thrust(site))
        return "keep the vector between iterations, or give Thrust a caching allocator";
    if (site->memory == MEMORY_PINNED || site->memory == MEMORY_MANAGED || in_library(site))
        return "allocate once and reuse the buffer";
    return pool_format(
        "allocate once and reuse the buffer, or use %s",
        spelled(site, "cudaMallocAsync and cudaFreeAsync", "cuMemAllocAsync and cuMemFreeAsync"));
}

const char *advice_for(const struct site *site, enum finding finding)
{
    switch (finding) {
    case FINDING_RACE:
        return pool_format("use %s in that stream, or make the stream wait for an event",
                           async_form(site));
    case FINDING_BLOCKING_COPY:
        return for_blocking_copy(site);
    case FINDING_PAGEABLE_ASYNC:
        return in_library(site) ? "keep the result on the device until the host needs it"
                                : pool_format("make the host buffer %s", pinned_memory(site));
    case FINDING_BLOCKING_MEMSET:
        return pool_format("use %s, and wait only before the host reads it", async_form(site));
    case FINDING_BARRIER:
        return for_barrier(site);
    case FINDING_FREE:
        return for_free(site);
    case FINDING_PINNING:
        return "pin once, at start-up, and reuse the buffer";
    case FINDING_MODULE_LOAD:
    case FINDING_LAZY_LOAD:
        return "load at start-up, while the GPU is idle: CUDA_MODULE_LOADING=EAGER";
    case FINDING_RESET:
        return "remove it, unless the program goes on to use a fresh context";
    case FINDING_SYNC:
        return in_thrust(site)
                   ? "use thrust::cuda::par_nosync"
                   : "remove it unless the host reads a result next: a stream keeps order";
    case FINDING_NEEDLESS_SYNC:
        return "remove it: nothing was submitted since the last wait";
    default:
        return pool_format("fill on the device: %s for a repeated byte, or asyncfill_fill",
                           spelled(site, "cudaMemsetAsync", "cuMemsetD8Async"));
    }
}
