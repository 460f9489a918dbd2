/* Graphs that are built node by node. A node's handle is its number. */
#include "api.h"

/* A node needs two others at most, so markers gather the rest. */
static CUresult add(CUgraphNode *node, const struct placement *place, const struct action *action)
{
    struct graph *graph = graph_find(place->graph);
    if (!node || !graph || (place->count && !place->needs))
        return CUDA_ERROR_INVALID_VALUE;
    for (size_t i = 0; i < place->count; i++)
        if ((uintptr_t)place->needs[i] - 1 >= graph->count)
            return CUDA_ERROR_INVALID_VALUE;
    size_t gathered = 0;
    for (size_t i = 0; i < place->count; i++)
        gathered = graph_append(graph, &(struct action){.kind = MARKER}, gathered,
                                (uintptr_t)place->needs[i]);
    *node = (CUgraphNode)graph_append(graph, action, gathered, 0);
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
