#include "rewrite/chains.h"

#include "base/driver.h"
#include "base/rules.h"
#include "rewrite/kernels.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHAINS_MAX = 44, /* every length, for four streams */
    MISSES_TO_BUILD = 2
};

/* A node of a graph, and the launch that it was last given. */
struct link {
    CUgraphNode handle;
    struct node_shape shape;
    unsigned char arguments[FILL_JOB_MAX];
};

/* The driver puts each launch of a graph behind its previous one, so streams share none. */
struct chain {
    uint32_t context, stream;
    size_t length;
    uint64_t used_at;
    unsigned misses;
    struct link *links; /* NULL until it is built */
    CUgraph graph;      /* whose nodes name those of the executable one */
    CUgraphExec executable;
};

static struct chain chains[CHAINS_MAX];

bool chains_are_supported(void)
{
    return driver.graph_create && driver.graph_add_kernel && driver.graph_instantiate &&
           driver.graph_set_kernel && driver.graph_launch && driver.graph_destroy &&
           driver.graph_destroy_executable;
}

/* Launches in flight go on, and are not waited for. */
static void dismantle(struct chain *chain)
{
    if (chain->executable)
        driver.graph_destroy_executable(chain->executable);
    if (chain->graph)
        driver.graph_destroy(chain->graph);
    free(chain->links);
    *chain = (struct chain){0};
}

static struct chain *find(const struct stream *stream, size_t length)
{
    static uint64_t uses;
    uint32_t id = rule(BATCH_OWN_STREAM) ? stream->id : 0;
    struct chain *oldest = chains;
    for (struct chain *chain = chains; chain < chains + CHAINS_MAX; chain++) {
        if (chain->length == length && chain->stream == id &&
            chain->context == stream->context->id) {
            chain->used_at = ++uses;
            return chain;
        }
        oldest = chain->used_at < oldest->used_at ? chain : oldest;
    }
    dismantle(oldest);
    *oldest = (struct chain){stream->context->id, id, length, .used_at = ++uses};
    return oldest;
}

static void remember(struct link *link, const struct node *node)
{
    link->shape = node->shape;
    memcpy(link->arguments, node->arguments, node->shape.bytes);
}

static bool update(const struct chain *chain, struct link *link, struct node *node)
{
    if (memcmp(&link->shape, &node->shape, sizeof node->shape) == 0 &&
        memcmp(link->arguments, node->arguments, node->shape.bytes) == 0)
        return true;
    void *pointers[NODE_PARAMETERS_MAX];
    CUDA_KERNEL_NODE_PARAMS description = node_describe(node, pointers);
    if (driver.graph_set_kernel(chain->executable, link->handle, &description) != CUDA_SUCCESS) {
        /* As for one that launches kernels itself, which no query tells. */
        kernels_refuse(node->shape.function);
        return false;
    }
    remember(link, node);
    return true;
}

enum chain_result chains_launch(const struct stream *stream, struct node *const *nodes,
                                size_t length)
{
    struct chain *chain = find(stream, length);
    if (!chain->links)
        return ++chain->misses < MISSES_TO_BUILD ? CHAIN_MISSING : CHAIN_WANTED;
    size_t updated = 0;
    while (updated < length && update(chain, &chain->links[updated], nodes[updated]))
        updated++;
    if (updated == length && driver.graph_launch(chain->executable, stream->handle) == CUDA_SUCCESS)
        return CHAIN_LAUNCHED;
    dismantle(chain);
    return rule(BATCH_FALLS_BACK) ? CHAIN_MISSING : CHAIN_LAUNCHED;
}

static bool build(struct chain *chain, struct node *const *nodes)
{
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    if (!(chain->links = malloc(chain->length * sizeof *chain->links)) ||
        driver.graph_create(&graph, 0) != CUDA_SUCCESS)
        return false;
    chain->graph = graph;
    for (size_t i = 0; i < chain->length; i++) {
        void *pointers[NODE_PARAMETERS_MAX];
        CUDA_KERNEL_NODE_PARAMS description = node_describe(nodes[i], pointers);
        struct link *link = &chain->links[i];
        if (driver.graph_add_kernel(&link->handle, graph, i ? &link[-1].handle : NULL, i > 0,
                                    &description) != CUDA_SUCCESS)
            return false;
        remember(link, nodes[i]);
    }
    if (driver.graph_instantiate(&executable, graph, 0) != CUDA_SUCCESS)
        return false;
    chain->executable = executable;
    return true;
}

void chains_build(const struct stream *stream, struct node *const *nodes, size_t length)
{
    struct chain *chain = find(stream, length);
    if (!chain->links && !build(chain, nodes))
        dismantle(chain);
}

void chains_forget(void)
{
    for (struct chain *chain = chains; chain < chains + CHAINS_MAX; chain++)
        dismantle(chain);
}
