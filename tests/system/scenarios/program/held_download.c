#include "held_download.h"

void *fetch(void *pointer)
{
    const struct held *held = pointer;
    MUST(cudaMemcpyAsync(held->host, held->device, held->bytes, held->kind, held->stream));
    return NULL;
}

void hold(struct held *held, void *(*call)(void *))
{
    held->gate = gate_close(held->stream);
    uint64_t before = held_calls();
    MUST(pthread_create(&held->thread, NULL, call, held));
    await_held_call(before);
}

void let_go(struct held *held)
{
    gate_open(held->gate);
    MUST(pthread_join(held->thread, NULL));
}
