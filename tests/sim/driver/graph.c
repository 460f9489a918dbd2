/* Graphs. An executable graph is a copy of one. */
#include "api.h"

#include <stdlib.h>
#include <string.h>

struct graph_handle {
    struct sim_object object;
    struct graph graph;
    struct sim_work *last_launch;
};

HANDLES(graphs, struct graph_handle, 1 << 14);

struct graph *graph_find(CUgraph handle)
{
    struct graph_handle *found = handle_find(&graphs, handle);
    return found ? &found->graph : NULL;
}

size_t graph_append(struct graph *graph, const struct action *action, size_t after,
                    size_t also_after)
{
    graph->nodes = must_grow(graph->nodes, graph->count, sizeof *graph->nodes);
    graph->nodes[graph->count++] = (struct node){*action, {after, also_after}};
    return graph->count;
}

void graph_clear(struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++)
        free(graph->nodes[i].action.bytes);
    free(graph->nodes);
    *graph = (struct graph){0};
}

static void finish(void *object)
{
    struct graph_handle *handle = object;
    graph_clear(&handle->graph);
    work_release(handle->last_launch);
}

void graphs_reset(void)
{
    handles_sweep(&graphs, NULL, finish);
}

CUgraph graph_adopt(struct graph *graph)
{
    struct graph_handle *handle = handle_new(&graphs, NULL);
    handle->graph = *graph;
    *graph = (struct graph){0};
    return (CUgraph)handle;
}

static struct action duplicate(const struct action *action)
{
    struct action copy = *action;
    if (action->bytes)
        copy.bytes = memcpy(must_allocate(action->byte_count), action->bytes, action->byte_count);
    return copy;
}

CUresult graph_instantiate(CUgraphExec *executable, CUgraph handle)
{
    const struct graph_handle *source = handle_find(&graphs, handle);
    if (!source || !executable)
        return CUDA_ERROR_INVALID_VALUE;
    struct graph copy = {must_allocate(source->graph.count * sizeof *copy.nodes),
                         source->graph.count};
    for (size_t i = 0; i < copy.count; i++) {
        copy.nodes[i] = source->graph.nodes[i];
        copy.nodes[i].action = duplicate(&source->graph.nodes[i].action);
    }
    *executable = (CUgraphExec)graph_adopt(&copy);
    return CUDA_SUCCESS;
}

CUresult graph_launch(CUgraphExec executable, CUstream stream_handle)
{
    struct graph_handle *handle = handle_find(&graphs, executable);
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_stream *stream;
    TRY(stream_use(stream_handle, &stream));
    if (stream->capture)
        return capture_invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);

    /* Launches of one executable graph never overlap. Node 0 stands for the start. */
    const struct graph *graph = &handle->graph;
    struct sim_work **works = must_allocate((graph->count + 1) * sizeof(struct sim_work *));
    works[0] = work_hold(stream_append_marker(stream, handle->last_launch));
    for (size_t i = 0; i < graph->count; i++) {
        struct action action = duplicate(&graph->nodes[i].action);
        struct sim_work *work = works[i + 1] = work_new(stream->object.context, &action);
        work->stream_id = stream->id;
        work_needs(work, works[graph->nodes[i].needs[0]]);
        work_needs(work, works[graph->nodes[i].needs[1]]);
        work_queue(work);
    }
    struct sim_work *end = work_marker(stream->object.context);
    for (size_t i = 0; i <= graph->count; i++) {
        work_needs(end, works[i]);
        work_release(works[i]);
    }
    free(works);
    stream_append(stream, end);
    work_release(handle->last_launch);
    handle->last_launch = end;
    return CUDA_SUCCESS;
}

/* Nodes can be counted, but not listed. */
CUresult graph_nodes(CUgraph handle, const CUgraphNode *nodes, size_t *count)
{
    const struct graph_handle *found = handle_find(&graphs, handle);
    if (nodes)
        return CUDA_ERROR_NOT_SUPPORTED;
    if (!found)
        return CUDA_ERROR_INVALID_VALUE;
    size_t real = 0;
    for (size_t i = 0; i < found->graph.count; i++)
        real += found->graph.nodes[i].action.kind != MARKER;
    return ANSWER(count, real);
}

CUresult graph_destroy(void *handle)
{
    return handle_destroy(&graphs, handle, finish) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
