/* The fast paths of memsets. */
#include "hook/fast_memset.h"

#include "base/options.h"
#include "hook/memo.h"
#include "record/summary.h"
#include "rewrite/engine.h"
#include "rewrite/slices.h"
#include "rewrite/trials.h"

static inline bool may_send_half_an_address(word_t dst, word_t value)
{
    return dst % sizeof(uint64_t) && (uint32_t)value && option(OPTION_MODE) >= MODE_OVERLAP;
}

HOT CUresult fast_memset(word_t dst, word_t value, word_t count, word_t stream, float slot)
{
    for (size_t i = 0; memos && !self.depth && i < MEMSET_MEMOS; i++) {
        struct memset_memo *at = &memos->memsets[i];
        uint64_t generation = process.generation;
        if (dst < at->begin || dst >= at->end || count > (at->end - dst) >> at->shift ||
            at->memo.generation != generation ||
            !memo_matches(&at->memo, slot_number(slot), at->async ? stream : 0) ||
            may_send_half_an_address(dst, value))
            continue;
        if ((at->repeats == REPEATS_IN_PAUSE && !engine_count_off()) || !trials_count_off())
            break;
        summary_add(KIND_MEMSET, at->reason, 0);
        memo_start(&at->memo);
        CUresult result = ((short_function *)at->memo.target)(dst, value, count, stream);
        if (memo_finish(&at->memo, generation, result))
            return result;
        break;
    }
    return give_up(slot_number(slot), (const word_t[]){dst, value, count, stream}, 4);
}

void fast_path_allow_memsets(const struct call *call)
{
    if (!have_memos())
        return;
    const struct memset *memset = &call->memset;
    struct memset_memo *at = memos->memsets;
    memmove(at + 1, at, (MEMSET_MEMOS - 1) * sizeof *at);
    *at = (struct memset_memo){
        .memo = memo_for(call->stream, call->slot, call->facts.async ? call_word(call, 3) : 0),
        .begin = memset->region.begin,
        .end = memset->region.end,
        .repeats = memset->repeats,
        .shift = memset->size / 2,
        .reason = call->facts.reason,
        .async = call->facts.async,
    };
    at->memo.generation = call->generation;
}

CUresult fast_slice(word_t dst, word_t pitch, word_t value, word_t width, word_t height,
                    word_t stream, float slot)
{
    const struct slice_memo *at = memos && !self.depth ? &memos->slice : NULL;
    if (!at || at->pitch != pitch || at->value != (uint32_t)value || at->width != width ||
        at->height != height || at->memo.handle_generation != process.handle_generation ||
        !memo_matches(&at->memo, slot_number(slot), at->async ? stream : 0) ||
        may_send_half_an_address(dst, value) || !slices_append(at->memo.stream->context, dst))
        return give_up(slot_number(slot),
                       (const word_t[]){dst, pitch, value, width, height, stream}, 6);
    summary_add(KIND_MEMSET, REASON_REWRITTEN, 0);
    return CUDA_SUCCESS;
}

void fast_path_allow_slices(const struct call *call)
{
    if (!have_memos())
        return;
    unsigned handle_generation = process.handle_generation;
    memos->slice = (struct slice_memo){
        .memo = memo_for(call->stream, call->slot, call->facts.async ? call_word(call, 5) : 0),
        .pitch = call_word(call, 1),
        .width = call_word(call, 3),
        .height = call_word(call, 4),
        .value = call_unsigned(call, 2),
        .async = call->facts.async,
    };
    memos->slice.memo.handle_generation = handle_generation;
    memos->slice.memo.context = call->context->handle; /* the driver will not be there to object */
}
