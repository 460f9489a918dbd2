/* The pipeline: decode, track, offer to the rewrites, submit, record. */
#include "hook/dispatch.h"

#include "base/hot.h"
#include "base/rules.h"
#include "hook/contexts.h"
#include "hook/slots.h"
#include "hook/start.h"
#include "hook/stubs.h"
#include "order/flush.h"
#include "order/hold.h"
#include "order/order.h"
#include "record/record.h"
#include "rewrite/batch.h"
#include "rewrite/rewrites.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <string.h>

static CUstream stream_argument(const struct entry *entry, const struct arguments *arguments)
{
    if (entry->stream >= 0)
        return (CUstream)arguments->word[entry->stream];
    const CUlaunchConfig *config = (const CUlaunchConfig *)arguments->word[0];
    return entry->stream == CONFIG_STREAM && config ? config->hStream : NULL;
}

static void decode(struct call *call, const struct entry *entry)
{
    struct facts *facts = &call->facts;
    facts->entry = entry->name;
    facts->kind = entry->kind;
    facts->effect = entry->effect;
    facts->async = entry->stream >= 0 || entry->stream == CONFIG_STREAM;
    if (entry->effect == EFFECT_OBSERVES)
        facts->object = call_word(call, 0);
    call->traits = entry->traits;
    call->submission.crosses = entry->traits & CROSSES;
    call->names_no_stream = entry->stream == NO_STREAM;
    call->generation = process.generation;
    call->context = call->current = contexts_current();
    if (entry->stream != NO_STREAM && entry->stream != ANY_STREAM) {
        CUstream handle = entry_stream(entry, stream_argument(entry, call->arguments));
        if ((call->stream = stream_find(call->current, handle)))
            call->context = call->stream->context;
    }
    if (entry->handler->decode)
        entry->handler->decode(call);
}

__attribute__((noinline)) static void track_traits(struct call *call, unsigned traits)
{
    if ((traits & HIDES_USES) && rule(ROUTE_UNREADABLE))
        process_note(PROCESS_HIDDEN_USES);
    if ((traits & SENDS_ANY) && rule(ROUTE_UNREAD_SOURCE))
        process_hide_addresses();
    if (traits & USES_POOLS)
        process_note(PROCESS_POOLS);
    if (traits & MAKES_CONTEXT)
        process_note_many_contexts();
    if (traits & SHARES)
        process_note(PROCESS_SHARED);
    if (traits & HIDES_STATE)
        process_note(PROCESS_UNBATCHABLE);
    if (traits & ALTERS_KERNELS)
        batch_forget();
    if (traits & BYPASSES) {
        process_bypass("the program called ", call->facts.entry);
        flush(call, FLUSH_ORDER | FLUSH_HELD);
    }
    if ((traits & POINTS_ANY) && rule(KEPT_REFUSED))
        flush(call, FLUSH_HELD);
    for (unsigned rest = traits >> POINTER_SHIFT; rest; rest &= rest - 1)
        flush_for_address(call, call_word(call, __builtin_ctz(rest)));
}

static void track(struct call *call, const struct handler *handler)
{
    if (call->traits & ~(unsigned)(FIELD_MASK << ELEMENT_SHIFT | FIELD_MASK << FAST_SHIFT))
        track_traits(call, call->traits);
    if (handler->track)
        handler->track(call);
}

/* A thread that only waits has no more to do with the order of work, and may wait for long. */
static bool only_waits(const struct call *call, const struct ordering *ordering)
{
    return (ordering->effect == EFFECT_WAITS || ordering->effect == EFFECT_OBSERVES) &&
           !call_route(call);
}

static void submit(struct call *call, const struct handler *handler)
{
    struct ordering ordering;
    order_before(call, &ordering);
    if (handler->before)
        handler->before(call);
    if (only_waits(call, &ordering))
        hold_lift_for(call);
    call->facts.result = (int)order_after(call, &ordering, order_call(call, &ordering));
}

static void serve(struct call *call, const struct handler *handler)
{
    if (call->operation)
        rewrites_offer(call);
    if (!call->served)
        submit(call, handler);
    if (handler->after)
        handler->after(call);
    if (call->operation && !call->served && call_succeeded(call))
        rewrites_forwarded(call);
}

/* Returns whether the call, which has failed, should be made again. */
__attribute__((noinline)) static bool cure(struct call *call, const struct handler *handler)
{
    if (!flush_may_cure((CUresult)call->facts.result, call->stream))
        return false;
    hold_bar_for(call);
    flush(call, FLUSH_HELD | (call->facts.kind == KIND_PIN ? FLUSH_PINNED : 0U));
    call->served = false;
    track(call, handler);
    return true;
}

HOT CUresult dispatch(const struct entry *entry, unsigned slot, void *target,
                      struct arguments *arguments, void *frame)
{
    const struct handler *handler = entry->handler;
    /* GCC would clear it with `rep stos`, whose start-up is a fifth of the whole cost. */
    struct call call;
    explicit_bzero(&call, offsetof(struct call, memset));
    call.facts.frame = frame;
    call.arguments = arguments;
    call.slot = slot;
    call.target = target;
    self.depth++;

    decode(&call, entry);
    record_begin(&call);
    call.facts.may_be_held = batch_wants(&call);
    if (!call.facts.may_be_held && (entry->effect != EFFECT_NONE || entry_could_tell(entry)))
        hold_bar_for(&call);
    track(&call, handler);
    call.excluded = record_call_site(&call);
    int tries = 0;
    do
        serve(&call, handler);
    while (!call_succeeded(&call) && !tries++ && cure(&call, handler));
    in_flight_end();
    hold_lift_for(&call);
    if (!call_succeeded(&call))
        context_note_error(call.context, (CUresult)call.facts.result);
    slots_update(&call);
    record_end(&call);

    self.depth--;
    return (CUresult)call.facts.result;
}

static int why_unbound(void)
{
    if (hook_driver())
        return CUDA_ERROR_NOT_FOUND;
    return hook_forked_while_opening() ? CUDA_ERROR_NOT_INITIALIZED : CUDA_ERROR_NO_DEVICE;
}

HOT int hook_dispatch(unsigned slot, struct arguments *arguments)
{
    void *target = slots[slot].target;
    if (!target && !(target = slot_bind(slot)))
        return why_unbound();
    /* Nested calls come from a tool or a later interposer, on behalf of the outer call. */
    if (self.depth || !hook_active || !slots[slot].target)
        return arguments_invoke(arguments, target);
    return (int)dispatch(slots[slot].entry, slot, target, arguments, __builtin_frame_address(0));
}
