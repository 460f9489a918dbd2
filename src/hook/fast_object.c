/* The fast paths that make and destroy streams and events. */
#include "hook/contexts.h"
#include "hook/memo.h"
#include "hook/slots.h"
#include "hook/start.h"
#include "order/flush.h"
#include "order/hold.h"

static inline CUresult call_target(float slot, word_t first, word_t second, word_t third)
{
    self.depth++;
    CUresult result = ((short_function *)slots[slot_number(slot)].target)(first, second, third, 0);
    self.depth--;
    return result;
}

HOT CUresult fast_event_create(word_t event, word_t flags, float slot)
{
    /* A failure made nothing, so dispatch can have it again, and take note of it. */
    if (!(flags & CU_EVENT_INTERPROCESS) && call_target(slot, event, flags, 0) == CUDA_SUCCESS)
        return CUDA_SUCCESS;
    return give_up(slot_number(slot), (const word_t[]){event, flags}, 2);
}

HOT CUresult fast_stream_create(word_t stream, word_t flags, word_t priority, float slot)
{
    const word_t word[] = {stream, flags, priority};
    if (self.depth || !hook_active)
        return give_up(slot_number(slot), word, 3);
    self.depth++;
    struct context *context = contexts_current();
    CUresult result = call_target(slot, stream, flags, priority);
    if (result == CUDA_SUCCESS)
        contexts_add_stream(context, *(CUstream *)stream, (unsigned)flags);
    else
        context_note_error(context, result);
    self.depth--;
    return flush_may_cure(result, NULL) ? give_up(slot_number(slot), word, 3) : result;
}

HOT CUresult fast_stream_destroy(word_t handle, float slot)
{
    struct stream *stream =
        self.depth || !hook_active || hold_is_active ? NULL : stream_find(NULL, (CUstream)handle);
    if (!stream)
        return give_up(slot_number(slot), &handle, 1);
    struct context *context = stream->context;
    self.depth++;
    contexts_remove_stream(stream);
    CUresult result = call_target(slot, handle, 0, 0);
    if (result != CUDA_SUCCESS)
        context_note_error(context, result);
    self.depth--;
    return result;
}
