/* Reads the arguments of the launch functions. Inline, since every launch passes here. */
#ifndef ASYNCFILL_HOOK_LAUNCH_H
#define ASYNCFILL_HOOK_LAUNCH_H

#include "track/call.h"

/* CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, which CUDA 12.0 lacks. */
enum {
    ATTRIBUTE_COMPLETION_EVENT = 12
};

/* cuLaunchKernel. */
static inline struct launch launch_read(const uint64_t *word)
{
    return (struct launch){
        .function = (CUfunction)word[0],
        .grid = {(unsigned)word[1], (unsigned)word[2], (unsigned)word[3]},
        .block = {(unsigned)word[4], (unsigned)word[5], (unsigned)word[6]},
        .shared = (unsigned)word[7],
        .stream = (CUstream)word[8],
        .parameters = (void **)word[9],
        .extra = (void **)word[10],
        .is_plain = !word[10],
    };
}

/* cuLaunchKernelEx. */
static inline struct launch launch_read_ex(const uint64_t *word)
{
    const CUlaunchConfig *config = (const CUlaunchConfig *)word[0];
    if (!config || (config->numAttrs && !config->attrs))
        return (struct launch){.opaque = true};
    struct launch launch = {
        .function = (CUfunction)word[1],
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .shared = config->sharedMemBytes,
        .stream = config->hStream,
        .parameters = (void **)word[2],
        .extra = (void **)word[3],
        .is_plain = !word[3] && !config->numAttrs,
    };
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttribute *at = &config->attrs[i];
        launch.opaque |= at->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
                         (int)at->id == ATTRIBUTE_COMPLETION_EVENT;
        launch.starts_early |= at->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
                               at->value.programmaticStreamSerializationAllowed;
    }
    return launch;
}

#endif
