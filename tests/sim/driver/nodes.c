/* Graphs that are built node by node. A node's handle holds its graph's id and its number. */
#include "api.h"

#include <stdlib.h>

enum {
    NUMBER_BITS = 24
};

/* 0 unless the node is one of this graph's. */
static size_t number_of(const struct graph *graph, CUgraphNode node)
{
    size_t number = (uintptr_t)node - (graph->id << NUMBER_BITS);
    return number <= graph->count ? number : 0;
}

/* A node needs two others at most, so markers gather the rest. */
static CUresult add(CUgraphNode *node, const struct placement *place, const struct action *action)
{
    struct graph *graph = graph_find(place->graph);
    if (!node || !graph || (place->count && !place->needs))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < place->count; i++)
        if (!number_of(graph, place->needs[i]))
            return CUDA_ERROR_INVALID_VALUE;
    size_t gathered = 0;
    for (size_t i = 0; i < place->count; i++)
        gathered = graph_append(graph, &(struct action){.kind = MARKER}, gathered,
                                number_of(graph, place->needs[i]));
    *node = (CUgraphNode)((graph->id << NUMBER_BITS) + graph_append(graph, action, gathered, 0));
    return CUDA_SUCCESS;
}

CUresult node_set(CUgraphNode *node, const struct placement *place,
                  const CUDA_MEMSET_NODE_PARAMS *set)
{
    if (!set || (set->elementSize != 1 && set->elementSize != 2 && set->elementSize != 4))
        return CUDA_ERROR_INVALID_VALUE;
    struct action action;
    TRY(set_describe(&action, set));
    return add(node, place, &action);
}

CUresult node_copy(CUgraphNode *node, const struct placement *place, const CUDA_MEMCPY3D *copy)
{
    struct action action;
    TRY(copy_describe(&action, copy));
    return add(node, place, &action);
}

static CUresult describe_kernel(struct action *action, const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    if (!kernel)
        return CUDA_ERROR_INVALID_VALUE;
    const void *handle = kernel->func ? (void *)kernel->func : (void *)kernel->kern;
    TRY(function_check(handle, !kernel->func));
    struct sim_context *context = context_find(kernel->func ? NULL : kernel->ctx);
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    CUlaunchConfig config = {.gridDimX = kernel->gridDimX,
                             .gridDimY = kernel->gridDimY,
                             .gridDimZ = kernel->gridDimZ,
                             .blockDimX = kernel->blockDimX,
                             .blockDimY = kernel->blockDimY,
                             .blockDimZ = kernel->blockDimZ,
                             .sharedMemBytes = kernel->sharedMemBytes};
    return launch_describe(action, context, &config, handle, kernel->kernelParams, kernel->extra);
}

CUresult node_kernel(CUgraphNode *node, const struct placement *place,
                     const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    struct action action;
    TRY(describe_kernel(&action, kernel));
    CUresult refusal = add(node, place, &action);
    if (refusal)
        free(action.bytes);
    return refusal;
}

static bool may_replace(const struct action *original, const struct action *present,
                        const struct action *next)
{
    return present->kind == KERNEL && present->code->object.context == next->code->object.context &&
           (kernel_traits(original->kernel).launches_kernels ||
            !kernel_traits(next->kernel).launches_kernels);
}

/* Launches that are queued have their own copies of the nodes. */
CUresult node_update_kernel(CUgraphExec executable, CUgraphNode node,
                            const CUDA_KERNEL_NODE_PARAMS *kernel)
{
    const struct graph *source = NULL;
    struct graph *graph = graph_find_executable(executable, &source);
    size_t number = graph ? number_of(graph, node) : 0;
    if (!number)
        return CUDA_ERROR_INVALID_VALUE;
    struct action *present = &graph->nodes[number - 1].action;
    struct action next;
    TRY(describe_kernel(&next, kernel));
    if (!may_replace(&source->nodes[number - 1].action, present, &next)) {
        free(next.bytes);
        return CUDA_ERROR_INVALID_VALUE;
    }
    free(present->bytes);
    *present = next;
    return CUDA_SUCCESS;
}

#if CUDA_VERSION >= 12020
/* The memory exists from now on, and belongs to no pool. */
static CUresult node_allocate(CUgraphNode *node, const struct placement *place,
                              CUdeviceptr *address, size_t size)
{
    TRY(add(node, place, &(struct action){.kind = MARKER}));
    return memory_allocate(address, size, POOLED);
}

CUresult node_any(CUgraphNode *node, const struct placement *place, void *parameters)
{
    CUgraphNodeParams *any = parameters;
    if (!any)
        return CUDA_ERROR_INVALID_VALUE;
    const CUDA_MEMSET_NODE_PARAMS_v2 *set = &any->memset;
    switch (any->type) {
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return node_set(node, place,
                        &(CUDA_MEMSET_NODE_PARAMS){set->dst, set->pitch, set->value,
                                                   set->elementSize, set->width, set->height});
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return node_copy(node, place, &any->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return node_allocate(node, place, &any->alloc.dptr, any->alloc.bytesize);
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}
#endif
