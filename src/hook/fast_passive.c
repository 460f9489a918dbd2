/* The fast path of a call that tracking learns nothing from, and that the summary may count. */
#include "base/clock.h"
#include "base/driver.h"
#include "base/hash.h"
#include "base/options.h"
#include "hook/slots.h"
#include "hook/start.h"
#include "hook/stubs.h"
#include "order/debt.h"
#include "order/flush.h"
#include "order/hold.h"
#include "record/summary.h"
#include "track/process.h"

enum {
    ALLOCATION_ALIGNMENT = 256,
    PAGES_REMEMBERED = 256
};

static bool may_meet_padding(const struct entry *entry, const uint64_t *word)
{
    switch (process_has(PROCESS_PADDED) ? entry->handler->needs : NEEDED_NEVER) {
    case NEEDED_AT_PADDING: /* past that byte, the driver refuses the call itself */
        return (word[0] + word[2]) % ALLOCATION_ALIGNMENT == 1 ||
               (word[1] + word[2]) % ALLOCATION_ALIGNMENT == 1;
    case NEEDED_NEAR_PADDING:
        return allocations_near_padding(word[0]) || allocations_near_padding(word[1]) ||
               allocations_near_padding(word[2]) || allocations_near_padding(word[3]);
    case NEEDED_AT_PADDED_SIZE:
        return word[1] % ALLOCATION_ALIGNMENT == 1 && word[1] > 1;
    default:
        return false;
    }
}

/* Asking the driver costs a good part of a copy. A page that changes hands keeps its old answer,
 * which only puts a copy on the wrong line of the summary. */
static bool seems_host(uint64_t address)
{
    static _Atomic uint64_t
        answers[PAGES_REMEMBERED]; /* the page, and in the last bit the answer */
    uint64_t page = address / DEVICE_PAGE + 1;
    _Atomic uint64_t *at = &answers[hash_word(page) % PAGES_REMEMBERED];
    uint64_t answer = atomic_load_explicit(at, memory_order_relaxed);
    if (answer >> 1 != page) {
        struct region region = allocations_ask_driver(address);
        answer = page << 1 | region_is_host(&region);
        atomic_store_explicit(at, answer, memory_order_relaxed);
    }
    return answer & 1;
}

/* The calls that a rewrite might have taken come here only once the library has retired. */
static enum reason reason_for(const struct entry *entry, enum kind kind)
{
    bool is_transfer = kind == KIND_UPLOAD || kind == KIND_DOWNLOAD;
    if (entry->effect == EFFECT_WAITS)
        return REASON_EXPLICIT;
    if (kind != KIND_MEMSET && kind != KIND_FREE &&
        !(is_transfer && entry->stream == DEFAULT_STREAM))
        return REASON_NONE;
    if (!rewriting())
        return REASON_OBSERVING;
    return process_has(PROCESS_SHARED) ? REASON_SHARED : REASON_BYPASS;
}

static void count(const struct entry *entry, const uint64_t *word, uint64_t ticks)
{
    enum kind kind = entry->kind;
    if (entry->handler == &copy_unified_handler && word[2])
        kind = copy_kind(seems_host(word[0]), seems_host(word[1]));
    if (kind != KIND_FREE || word[0])
        summary_add(kind, reason_for(entry, kind), ticks);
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
    if (self.depth || !hook_active || may_meet_padding(entry, arguments->word) ||
        (entry->effect != EFFECT_NONE && process_has(PROCESS_DEBTS) && debt_is_owed()) ||
        (hold_is_active && entry_could_tell(entry)))
        return hook_dispatch(slot, arguments);
    uint64_t began = summary_counts(entry->kind) ? clock_ticks() : 0;
    self.depth++;
    CUresult result = (CUresult)arguments_invoke(arguments, slots[slot].target);
    bool retries = result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY && note_failure(result);
    self.depth--;
    if (retries)
        return hook_dispatch(slot, arguments);
    if (began)
        count(entry, arguments->word, clock_ticks() - began);
    return (int)result;
}
