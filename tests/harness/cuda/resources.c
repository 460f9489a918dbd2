#include "harness/cuda/checked_calls.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    RESOURCES_MAX = 1024
};

typedef cudaError_t release_function(void *);

static struct {
    release_function *release;
    void *handle;
} resources[RESOURCES_MAX];
static atomic_int resource_count;

static void *hold(void *handle, release_function *release)
{
    int index = resource_count++;
    EXPECT(index < RESOURCES_MAX);
    resources[index].release = release;
    resources[index].handle = handle;
    return handle;
}

void release_resources(void)
{
    if (resource_count == 0)
        return;
    MUST(cudaDeviceSynchronize());
    while (resource_count > 0) {
        int index = --resource_count;
        MUST(resources[index].release(resources[index].handle));
    }
}

void abandon_resources(void)
{
    resource_count = 0;
}

word *device_words(size_t count)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, count * sizeof(word)));
    MUST(cudaMemsetAsync(memory, 0, count * sizeof(word), NULL));
    MUST(cudaDeviceSynchronize());
    return hold(memory, cudaFree);
}

word *pinned_words(size_t count)
{
    void *memory = NULL;
    MUST(cudaMallocHost(&memory, count * sizeof(word)));
    return hold(memset(memory, 0, count * sizeof(word)), cudaFreeHost);
}

word *managed_words(size_t count)
{
    void *memory = NULL;
    MUST(cudaMallocManaged(&memory, count * sizeof(word), cudaMemAttachGlobal));
    return hold(memset(memory, 0, count * sizeof(word)), cudaFree);
}

static cudaError_t free_pageable(void *memory)
{
    free(memory);
    return cudaSuccess;
}

/* Whole pages, so that registering one block pins no other. */
word *pageable_words(size_t count)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t size = (count * sizeof(word) + page - 1) / page * page;
    void *memory = aligned_alloc(page, size);
    EXPECT(memory);
    return hold(memset(memory, 0, size), free_pageable);
}

word *registered_words(size_t count)
{
    word *memory = pageable_words(count);
    MUST(cudaHostRegister(memory, count * sizeof(word), cudaHostRegisterMapped));
    return hold(memory, cudaHostUnregister);
}

static cudaError_t destroy_stream(void *stream)
{
    return cudaStreamDestroy(stream);
}

static cudaStream_t new_stream(unsigned flags)
{
    cudaStream_t stream = NULL;
    MUST(cudaStreamCreateWithFlags(&stream, flags));
    return hold(stream, destroy_stream);
}

cudaStream_t blocking_stream(void)
{
    return new_stream(cudaStreamDefault);
}

cudaStream_t non_blocking_stream(void)
{
    return new_stream(cudaStreamNonBlocking);
}

static cudaError_t destroy_event(void *event)
{
    return cudaEventDestroy(event);
}

cudaEvent_t new_event(unsigned flags)
{
    cudaEvent_t event = NULL;
    MUST(cudaEventCreateWithFlags(&event, flags));
    return hold(event, destroy_event);
}

static cudaError_t destroy_graph(void *graph)
{
    return cudaGraphExecDestroy(graph);
}

cudaGraphExec_t captured_graph(cudaStream_t stream)
{
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cudaGraphDestroy(graph));
    return hold(executable, destroy_graph);
}
