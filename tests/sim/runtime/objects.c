/* Streams, events, graphs and textures: the calls that have no per-thread form. */
#include "runtime.h"

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return IN_CONTEXT(DRIVER.stream_create(stream, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return IN_CONTEXT(DRIVER.stream_create(stream, flags));
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    return IN_CONTEXT(DRIVER.stream_create_with_priority(stream, flags, priority));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return IN_CONTEXT(DRIVER.stream_destroy(stream));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return IN_CONTEXT(DRIVER.event_create(event, 0));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return IN_CONTEXT(DRIVER.event_create(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return IN_CONTEXT(DRIVER.event_destroy(event));
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
    return STARTED(DRIVER.event_query(event));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return STARTED(DRIVER.event_synchronize(event));
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    return STARTED(DRIVER.event_elapsed_time(milliseconds, start, end));
}

cudaError_t cudaIpcGetEventHandle(cudaIpcEventHandle_t *handle, cudaEvent_t event)
{
    return IN_CONTEXT(DRIVER.ipc_get_event_handle((CUipcEventHandle *)handle, event));
}

cudaError_t cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode)
{
    return STARTED(DRIVER.thread_exchange_stream_capture_mode((CUstreamCaptureMode *)mode));
}

cudaError_t cudaGraphCreate(cudaGraph_t *graph, unsigned flags)
{
    return IN_CONTEXT(DRIVER.graph_create(graph, flags));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *executable, cudaGraph_t graph,
                                          unsigned long long flags)
{
    return IN_CONTEXT(DRIVER.graph_instantiate_with_flags(executable, graph, flags));
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *executable, cudaGraph_t graph,
                                 unsigned long long flags)
{
    return cudaGraphInstantiateWithFlags(executable, graph, flags);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
{
    return IN_CONTEXT(DRIVER.graph_get_nodes(graph, nodes, count));
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    return IN_CONTEXT(DRIVER.graph_destroy(graph));
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable)
{
    return IN_CONTEXT(DRIVER.graph_exec_destroy(executable));
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling,
                                    const struct cudaResourceViewDesc *view)
{
    CUDA_RESOURCE_DESC same = {
        .resType = (CUresourcetype)resource->resType,
        .res.linear = {(uintptr_t)resource->res.linear.devPtr, CU_AD_FORMAT_UNSIGNED_INT32, 1,
                       resource->res.linear.sizeInBytes},
    };
    return IN_CONTEXT(DRIVER.tex_object_create(texture, &same, sampling, view));
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    return IN_CONTEXT(DRIVER.tex_object_destroy(texture));
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}
