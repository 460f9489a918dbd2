/* The steps that put an address into memory. Copies then move it like any other words. */
#include "system/random/call.h"

#include <string.h>

static void stage(void *pointer)
{
    const struct pending *pending = pointer;
    memcpy(pending->dst, pending->source, sizeof(uint64_t));
}

static void write_in_stream(const struct step_call *call, const word halves[2])
{
    CUdeviceptr slot = (CUdeviceptr)call->dst;
    if (call->step->form % 2) {
        MUST(DRIVER(cuStreamWriteValue64)(call->stream, slot, (uintptr_t)call->src, 0));
        return;
    }
    for (unsigned i = 0; i < 2; i++)
        MUST(DRIVER(cuStreamWriteValue32)(call->stream, slot + i * sizeof(word), halves[i], 0));
}

bool perform_address(const struct step_call *call)
{
    word halves[2];
    memcpy(halves, &call->src, sizeof halves);
    switch (call->step->kind) {
    case STEP_PUBLISH:
        MUST(cudaMemcpy(call->dst, halves, sizeof halves, cudaMemcpyHostToDevice));
        return true;
    case STEP_PUBLISH_HALF:
        MUST(cudaMemcpy(call->dst, &halves[call->step->dst.first % 2], sizeof(word),
                        cudaMemcpyHostToDevice));
        return true;
    case STEP_PUBLISH_IN_STREAM:
        write_in_stream(call, halves);
        return true;
    case STEP_STAGE:
        memcpy(call->dst, halves, sizeof halves);
        return true;
    case STEP_STAGE_BY_FUNCTION:
        *call->pending = (struct pending){.dst = call->dst, .source = {halves[0], halves[1]}};
        MUST(cudaLaunchHostFunc(call->stream, stage, call->pending));
        return true;
    case STEP_POST:
        for (unsigned i = 0; i < 2; i++)
            call_launch(call, KERNEL_store,
                        (struct kernel_args){.dst = call->dst + i, .value = halves[i]});
        return true;
    default:
        return false;
    }
}
