/* One launch, with its own copy of the arguments. */
#ifndef ASYNCFILL_REWRITE_NODE_H
#define ASYNCFILL_REWRITE_NODE_H

#include "fill/fill.h"

enum {
    NODE_PARAMETERS_MAX = 64
};

/* Everything but its arguments. It has no padding, so two can be compared as bytes. */
struct node_shape {
    CUfunction function;
    unsigned grid[3], block[3];
    unsigned shared;
    unsigned bytes; /* of the arguments */
};

struct node {
    struct node_shape shape;
    const uint16_t *sizes; /* of its parameters, ending in 0; NULL if it has just one */
    uint64_t held_at;
    _Alignas(uint64_t) unsigned char arguments[FILL_JOB_MAX]; /* end to end */
};

/* For the driver, which copies from `pointers`. */
static inline CUDA_KERNEL_NODE_PARAMS node_describe(struct node *node,
                                                    void *pointers[NODE_PARAMETERS_MAX])
{
    const struct node_shape *shape = &node->shape;
    unsigned char *argument = pointers[0] = node->arguments;
    for (size_t i = 0; node->sizes && node->sizes[i]; argument += node->sizes[i++])
        pointers[i] = argument;
    return (CUDA_KERNEL_NODE_PARAMS){
        .func = shape->function,
        .gridDimX = shape->grid[0],
        .gridDimY = shape->grid[1],
        .gridDimZ = shape->grid[2],
        .blockDimX = shape->block[0],
        .blockDimY = shape->block[1],
        .blockDimZ = shape->block[2],
        .sharedMemBytes = shape->shared,
        .kernelParams = pointers,
    };
}

#endif
