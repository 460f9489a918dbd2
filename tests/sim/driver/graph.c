/* Graphs. An executable graph is a copy of one. */
#include "api.h"

#include <stdlib.h>
#include <string.h>

struct graph_handle {
    struct sim_object object;
    struct graph graph;
};

struct executable {
    struct sim_object object;
    struct graph graph;
    CUgraph source;
    struct sim_work *last_launch;
};

HANDLES(graphs, struct graph_handle, 1 << 14);
HANDLES(executables, struct executable, 1 << 14);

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

static void finish_graph(void *object)
{
    struct graph_handle *handle = object;
    graph_clear(&handle->graph);
}

static void finish_executable(void *object)
{
    struct executable *executable = object;
    graph_clear(&executable->graph);
    work_release(executable->last_launch);
    model.counters[SIM_EXECUTABLE_GRAPHS]--;
}

void graphs_sweep(const struct sim_context *context)
{
    handles_sweep(&executables, context, finish_executable);
    handles_sweep(&graphs, context, finish_graph);
}

CUgraph graph_adopt(struct graph *graph)
{
    struct graph_handle *handle = handle_new(&graphs, context_find(NULL));
    handle->graph = *graph;
    handle->graph.id = ++model.next_id;
    *graph = (struct graph){0};
    return (CUgraph)handle;
}

/* An error code would be too kind: a caller could recover from it. */
static void insist_on_code(const struct graph *graph)
{
    for (size_t i = 0; i < graph->count; i++) {
        const struct action *action = &graph->nodes[i].action;
        if (action->code && (!action->code->object.live || action->code->id != action->code_id))
            fatal(SIM_EXIT_UNDEFINED, "%s was given a graph with %s, whose module is unloaded",
                  this_thread()->last_call, action->kernel->description.name);
    }
}

struct graph *graph_find_executable(CUgraphExec handle, const struct graph **source)
{
    struct executable *executable = handle_find(&executables, handle);
    if (!executable)
        return NULL;
    insist_on_code(&executable->graph);
    *source = graph_find(executable->source);
    return *source && (*source)->id == executable->graph.id ? &executable->graph : NULL;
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
    insist_on_code(&source->graph);
    struct graph copy = source->graph;
    copy.nodes = must_allocate(copy.count * sizeof *copy.nodes);
    for (size_t i = 0; i < copy.count; i++) {
        copy.nodes[i] = source->graph.nodes[i];
        copy.nodes[i].action = duplicate(&source->graph.nodes[i].action);
    }
    struct executable *made = handle_new(&executables, context_current());
    made->graph = copy;
    made->source = handle;
    model.counters[SIM_EXECUTABLE_GRAPHS]++;
    *executable = (CUgraphExec)made;
    return CUDA_SUCCESS;
}

CUresult graph_launch(CUgraphExec executable, CUstream stream_handle)
{
    struct executable *handle = handle_find(&executables, executable);
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    insist_on_code(&handle->graph);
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
    model.counters[SIM_GRAPH_LAUNCHES]++;
    model.counters[SIM_LEGACY_WORK] += stream == stream->object.context->legacy;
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

CUresult graph_destroy(CUgraph handle)
{
    TRY(capture_check_unsafe());
    return handle_destroy(&graphs, handle, finish_graph) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult graph_destroy_executable(CUgraphExec handle)
{
    TRY(capture_check_unsafe());
    return handle_destroy(&executables, handle, finish_executable) ? CUDA_SUCCESS
                                                                   : CUDA_ERROR_INVALID_VALUE;
}
