/* A thread that is held in a call, behind a closed gate in its stream. */
#ifndef TESTS_SCENARIOS_HELD_DOWNLOAD_H
#define TESTS_SCENARIOS_HELD_DOWNLOAD_H

#include "scenario.h"

#include <pthread.h>

struct held {
    pthread_t thread;
    cudaStream_t stream;
    word *host, *device;
    size_t bytes;
    enum cudaMemcpyKind kind;
    volatile word *gate;
};

/* The usual call: an asynchronous download, of a struct held. */
void *fetch(void *pointer);

/* Returns once `call` is waiting; opens the gate, and returns once it has ended. */
void hold(struct held *held, void *(*call)(void *));
void let_go(struct held *held);

#endif
