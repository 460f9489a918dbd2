#include "hook/memo.h"

#include "base/hot.h"
#include "hook/slots.h"
#include "hook/stubs.h"
#include "order/flush.h"
#include "order/submit.h"

#include <stdlib.h>

THREAD_LOCAL struct memos *memos;

/* What C++ uses for thread_local destructors. Unlike pthread keys, it is in libc before 2.34. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *object);
extern void *__dso_handle;

static void free_memos(void *block)
{
    memos = NULL;
    free(block);
}

bool have_memos(void)
{
    static THREAD_LOCAL bool tried;
    char *block = tried ? NULL : calloc(1, sizeof *memos + CACHE_LINE);
    tried = true;
    if (block) {
        memos = (void *)(block + CACHE_LINE - (uintptr_t)block % CACHE_LINE);
        __cxa_thread_atexit_impl(free_memos, block, (void *)&__dso_handle);
    }
    return memos != NULL;
}

struct memo memo_for(struct stream *stream, unsigned slot, word_t argument)
{
    void *last_stream = stream->kind == STREAM_LEGACY ? NULL : stream->handle;
    return (struct memo){
        .generation = UINT64_MAX,
        .target = slots[slot].target,
        .slot = (uint16_t)(slot + 1),
        .argument = argument,
        .context =
            stream->id || !process_has(PROCESS_MANY_CONTEXTS) ? NULL : stream->context->handle,
        .last_stream = stream_is_blocking(stream) ? last_stream : CU_STREAM_LEGACY,
        .stream = stream,
        .context_id = stream->context->id,
    };
}

/* Tracking the work after its call hides that behind the GPU's own latency. */
HOT __attribute__((noinline)) bool memo_conclude(struct memo *memo, uint64_t generation,
                                                 CUresult result)
{
    if (result == CUDA_SUCCESS) {
        submit_repeat(memo->stream, memo->kernel);
        memo->generation = generation;
        return true;
    }
    context_note_error(memo->stream->context, result);
    return !flush_may_cure(result, memo->stream);
}

__attribute__((noinline)) CUresult give_up(unsigned slot, const word_t *word, size_t count)
{
    struct arguments arguments;
    memcpy(arguments.word, word, count * sizeof *word);
    return (CUresult)hook_dispatch(slot, &arguments);
}
