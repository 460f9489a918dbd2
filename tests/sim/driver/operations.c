/* The small things that a stream can do: host functions, value waits and writes, and hints. */
#include "api.h"

static CUresult submit(CUstream handle, const struct action *action)
{
    struct sim_stream *stream;
    TRY(stream_use(handle, &stream));
    if (action->callback && stream->capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return stream_submit(stream, action, ASYNCHRONOUS);
}

CUresult stream_host_function(CUstream handle, CUhostFn function, CUstreamCallback callback,
                              void *argument)
{
    if (!function && !callback)
        return CUDA_ERROR_INVALID_VALUE;
    return submit(handle, &(struct action){.kind = HOST_FUNCTION,
                                           .function = function,
                                           .callback = callback,
                                           .callback_stream = handle,
                                           .argument = argument});
}

CUresult stream_value(CUstream handle, bool wait, CUdeviceptr address, uint64_t value, size_t size,
                      unsigned flags)
{
    if (address % size || !allocation_holding(address, size))
        return CUDA_ERROR_INVALID_VALUE;
    return submit(handle, &(struct action){.kind = wait ? WAIT_VALUE : WRITE_VALUE,
                                           .to.address = address,
                                           .value = value,
                                           .value_size = size,
                                           .flags = flags});
}

CUresult managed_check(CUdeviceptr address, size_t size)
{
    const struct allocation *allocation = allocation_holding(address, size);
    return allocation && allocation->kind == MANAGED ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Managed memory has no residence here, so a prefetch or an attachment is only a place in line. */
CUresult stream_touch_managed(CUstream handle, CUdeviceptr address, size_t size)
{
    TRY(managed_check(address, size));
    return submit(handle, &(struct action){.kind = MARKER});
}
