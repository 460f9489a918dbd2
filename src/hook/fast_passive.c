/* The fast path of a call that tracking learns nothing from, and that the summary may count. */
#include "base/clock.h"
#include "base/driver.h"
#include "base/options.h"
#include "hook/slots.h"
#include "hook/start.h"
#include "hook/stubs.h"
#include "order/debt.h"
#include "order/flush.h"
#include "record/summary.h"
#include "track/process.h"

enum {
    ALLOCATION_ALIGNMENT = 256
};

/* Only a copy that ends one byte past an allocation is refused for its padding alone. */
static bool may_reach_padding(const struct entry *entry, const uint64_t *word)
{
    return process_has(PROCESS_PADDED) && entry->handler->needs == NEEDED_AT_PADDING &&
           ((word[0] + word[2]) % ALLOCATION_ALIGNMENT == 1 ||
            (word[1] + word[2]) % ALLOCATION_ALIGNMENT == 1);
}

/* The calls that a rewrite might have taken come here only once the library has retired. */
static enum reason reason_for(const struct entry *entry)
{
    bool is_transfer = entry->kind == KIND_UPLOAD || entry->kind == KIND_DOWNLOAD;
    if (entry->effect == EFFECT_WAITS)
        return REASON_EXPLICIT;
    if (entry->kind != KIND_MEMSET && entry->kind != KIND_FREE &&
        !(is_transfer && entry->stream == DEFAULT_STREAM))
        return REASON_NONE;
    if (!rewriting())
        return REASON_OBSERVING;
    return process_has(PROCESS_SHARED) ? REASON_SHARED : REASON_BYPASS;
}

/* Returns whether a flush may cure the failure. */
__attribute__((noinline)) static bool note_failure(CUresult result)
{
    CUcontext current = NULL;
    if (driver.context_current(&current) == CUDA_SUCCESS)
        context_note_error(context_find(current), result);
    return flush_may_cure(result, NULL) && !process_has(PROCESS_RETIRED);
}

HOT int fast_passive(unsigned slot, struct arguments *arguments)
{
    const struct entry *entry = slots[slot].entry;
    if (self.depth || !hook_active || may_reach_padding(entry, arguments->word) ||
        (entry->effect != EFFECT_NONE && process_has(PROCESS_DEBTS) && debt_is_owed()))
        return hook_dispatch(slot, arguments);
    uint64_t began = summary_counts(entry->kind) ? clock_ticks() : 0;
    self.depth++;
    CUresult result = (CUresult)arguments_invoke(arguments, slots[slot].target);
    bool retries = result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && note_failure(result);
    self.depth--;
    if (retries)
        return hook_dispatch(slot, arguments);
    if (began && (entry->kind != KIND_FREE || arguments->word[0]))
        summary_add(entry->kind, reason_for(entry), clock_ticks() - began);
    return (int)result;
}
