#include "hook/slots.h"

#include "base/hot.h"
#include "base/options.h"
#include "hook/loader.h"
#include "hook/start.h"
#include "hook/stubs.h"
#include "order/debt.h"
#include "order/flush.h"
#include "record/record.h"
#include "rewrite/batch.h"
#include "rewrite/rewrites.h"
#include "track/imports.h"
#include "track/process.h"

#include <dlfcn.h>

struct slot slots[STUB_SLOTS];

const void *_Atomic hook_aims[STUB_SLOTS] = {
#define ENTRY(...) hook_dispatch_stub,
#define TWINS(...) hook_dispatch_stub, hook_dispatch_stub,
#define GETTER(name) hook_dispatch_stub,
#include "hook/entries.def"
};

static const void *const fast_stubs[] = {
    hook_dispatch_stub,
#define FAST_PATH(id, name) name##_stub,
#include "hook/fast_paths.def"
};

static struct spin aiming;
static atomic_uint wrapped; /* slots given out after those of the rows */

/* It gives tracking nothing to learn, and matters only to a debt, a kept block or the log. */
static bool is_passive(const struct entry *entry)
{
    unsigned idle_traits = process_has(PROCESS_BATCHES) ? 0U : ALTERS_KERNELS;
    return entry->handler == &plain_handler && !(entry->traits & ~idle_traits) && !calls_detailed &&
           (entry->effect == EFFECT_NONE || entry->effect == EFFECT_FOLLOWS ||
            entry->effect == EFFECT_OBSERVES);
}

static bool is_needed(const struct entry *entry)
{
    const struct handler *handler = entry->handler;
    return !process_has(PROCESS_RETIRED) || process_has(PROCESS_USES_API) ||
           handler->needs == NEEDED_ALWAYS ||
           (handler->needs == NEEDED_IF_PADDED && process_has(PROCESS_PADDED)) ||
           (handler->finds_kind && record_wants(entry->kind));
}

/* A call may be answered without the driver only if every fault that it returned has been seen.
 * And what a later interposer does on a call's behalf must count as nested. */
static bool is_watched(const struct entry *entry, const void *target)
{
    return process_has(PROCESS_DEBTS | PROCESS_HOLDS | PROCESS_OPEN_BOXES | PROCESS_BATCHES) ||
           option(OPTION_SKIP_SYNCS) || target != entry_address(entry);
}

static const void *aim_for(const struct entry *entry, const void *target)
{
    enum fast_path path = entry->traits >> FAST_SHIFT & FIELD_MASK;
    if (!hook_active)
        return target;
    bool matters = record_wants(entry->kind);
    if (!is_needed(entry))
        matters |= entry->handler->needs != NEEDED_NEVER && process_has(PROCESS_PADDED);
    else if (is_passive(entry))
        matters |= is_watched(entry, target);
    else
        return fast_stubs[calls_detailed && entry->kind != KIND_LAUNCH ? FAST_NONE : path];
    return matters ? fast_passive_stub : target;
}

/* A stub may be called as soon as it has either its aim or its target. Nothing is aimed twice while
 * the hooks are inactive, and then a fork would not reset the lock. */
static void assign(size_t index, const struct entry *entry, void *target)
{
    bool locks = hook_active;
    if (locks)
        spin_lock(&aiming);
    if (!hook_aims[index])
        hook_aims[index] = hook_dispatch_stub;
    slots[index].entry = entry;
    slots[index].target = target;
    hook_aims[index] = aim_for(entry, target);
    if (locks)
        spin_unlock(&aiming);
}

/* It leads to whatever the program would have been linked to without us. */
void *slot_bind(unsigned index)
{
    void *target = loader_symbol(RTLD_NEXT, entries[index].name);
    bool started = hook_start(!target);
    if (started && !target)
        target = entry_address(&entries[index]);
    dlerror();
    if (started && target)
        assign(index, &entries[index], target);
    return target;
}

/* Two threads may spend two slots on one function. */
void *slot_wrap(const struct entry *entry, void *target)
{
    if (!target || is_our_stub(target) || (entry && !entry->handler))
        return target;
    if (!entry)
        entry = &unknown_entry;
    size_t index = entry_count;
    size_t used = entry_count + wrapped;
    while (index < used && index < STUB_SLOTS &&
           (slots[index].target != target || slots[index].entry != entry))
        index++;
    if (index == used && (index = entry_count + wrapped++) < STUB_SLOTS)
        assign(index, entry, target);
    if (index < STUB_SLOTS)
        return (void *)(hook_stubs + index * STUB_BYTES);
    process_bypass("too many driver functions were looked up", "");
    return target;
}

/* A dropped barrier would have to be answered for, rounding hidden, and the API's current stream
 * followed. */
static HOT bool may_retire(void)
{
    bool has_no_use =
        process_has_stopped() || (option(OPTION_LOG) == LOG_QUIET && !rewrites_enabled());
    return has_no_use && !calls_detailed &&
           !process_has(PROCESS_RETIRED | PROCESS_ROUTED | PROCESS_ROUNDED | PROCESS_USES_API);
}

__attribute__((noinline)) static void try_to_retire(struct call *call)
{
    if (rewrites_enabled() && !debt_is_over())
        return;
    flush(call, FLUSH_HELD);
    batch_forget();
    if (allocations_kept()) /* pinned ones go only with the program's next real free of one */
        return;
    imports_scan();
    if (!may_retire())
        return;
    if (rewriting())
        process_explain_bypass();
    process_note(PROCESS_RETIRED);
}

static HOT void aim_all(void)
{
    static HOT_DATA atomic_uint aimed_for;
    const unsigned causes = PROCESS_DEBTS | PROCESS_HOLDS | PROCESS_OPEN_BOXES | PROCESS_RETIRED |
                            PROCESS_USES_API | PROCESS_BATCHES;
    if ((process.flags & causes) == aimed_for)
        return;
    spin_lock(&aiming);
    unsigned flags = process.flags & causes;
    for (size_t index = 0; index < entry_count + wrapped && index < STUB_SLOTS; index++)
        if (slots[index].target)
            hook_aims[index] = aim_for(slots[index].entry, slots[index].target);
    process_invalidate(); /* so that each thread catches up */
    process_note(flags & PROCESS_BATCHES ? PROCESS_BATCHES_SEEN : 0U);
    aimed_for = flags;
    spin_unlock(&aiming);
}

void slots_update(struct call *call)
{
    if (may_retire() && context_ever_seen())
        try_to_retire(call);
    aim_all();
}

void slots_note_api(void)
{
    process_note(PROCESS_USES_API);
    if (hook_active)
        aim_all();
}

void slots_forked(void)
{
    spin_unlock(&aiming);
}

bool is_our_stub(const void *address)
{
    return (uintptr_t)address - (uintptr_t)hook_stubs < (uintptr_t)STUB_SLOTS * STUB_BYTES;
}
