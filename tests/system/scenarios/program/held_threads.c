/* A thread that is held in a large copy or a free holds up no other thread's call. */
#include "held_download.h"

static void *release(void *pointer)
{
    const struct held *held = pointer;
    MUST(cudaFree(held->device));
    return NULL;
}

static struct held warm_copy(cudaStream_t stream)
{
    struct held held = {.stream = stream,
                        .host = pageable_words(MIB_WORDS),
                        .device = device_words(MIB_WORDS),
                        .bytes = MIB,
                        .kind = cudaMemcpyDeviceToHost};
    fetch(&held);
    return held;
}

void held_large_download_stops_no_sharing(void)
{
    word *other = device_words(1);
    unsigned on = 1;
    struct held held = warm_copy(non_blocking_stream());
    hold(&held, fetch);
    MUST(DRIVER(cuPointerSetAttribute)(&on, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, (CUdeviceptr)other));
    let_go(&held);
}

void held_large_download_stops_no_peer_copy(void)
{
    word *other = device_words(2);
    cudaStream_t stream = non_blocking_stream();
    CUcontext own = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&own));
    struct held held = warm_copy(non_blocking_stream());
    hold(&held, fetch);
    MUST(DRIVER(cuMemcpyPeerAsync)((CUdeviceptr)other, own, (CUdeviceptr)(other + 1), own,
                                   sizeof(word), stream));
    let_go(&held);
}

void held_large_download_stops_no_other_context_ending(void)
{
    CUcontext own = NULL;
    MUST(DRIVER(cuCtxGetCurrent)(&own));
    CUcontext other = create_context();
    MUST(DRIVER(cuCtxSetCurrent)(own));
    struct held held = warm_copy(non_blocking_stream());
    hold(&held, fetch);
    MUST(DRIVER(cuCtxDestroy)(other));
    let_go(&held);
}

void async_upload_waits_for_no_held_download(void)
{
    cudaStream_t stream = blocking_stream();
    word *source = pageable_words(MIB_WORDS);
    word *target = device_words(MIB_WORDS);
    struct held held = warm_copy(NULL);
    held.bytes = sizeof(word);
    hold(&held, fetch);
    MUST(cudaMemcpyAsync(target, source, MIB / 8, cudaMemcpyHostToDevice, stream));
    let_go(&held);
}

void first_capture_waits_for_no_held_free(void)
{
    cudaStream_t stream = non_blocking_stream();
    struct held held = {.stream = non_blocking_stream(), .device = allocate((size_t)4 * MIB)};
    hold(&held, release);
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    captured_graph(stream);
    let_go(&held);
}
