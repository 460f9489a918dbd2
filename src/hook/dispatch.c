/* Where every stub arrives. */
#include "hook/dispatch.h"

#include "base/rules.h"
#include "hook/entries.h"
#include "hook/express.h"
#include "hook/loader.h"
#include "hook/start.h"
#include "hook/stubs.h"
#include "rewrite/advice.h"
#include "rewrite/state.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <dlfcn.h>
#include <string.h>

/* After one of these, every call in the context returns it, or may. */
static bool is_sticky(CUresult result)
{
    /* By number where CUDA 12.0 lacks the name. */
    enum {
        CONTAINED = 226,
        TENSOR_MEMORY_LEAK = 721
    };
    switch ((int)result) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CONTAINED:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case TENSOR_MEMORY_LEAK:
    case CUDA_ERROR_MPS_RPC_FAILURE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_UNKNOWN:
        return true;
    default:
        return false;
    }
}

void dispatch_note_error(struct context *context, CUresult result)
{
    if (context && is_sticky(result))
        context->faulted = true;
}

static void apply_effects(struct call *call)
{
    unsigned effects = call->effects;
    if ((effects & HIDES_USES) && rule(ROUTE_UNREADABLE))
        process.hidden_uses = true;
    if ((effects & SENDS_ANY) && rule(ROUTE_UNREAD_SOURCE))
        process_hide_addresses();
    if (effects & USES_POOLS)
        process.pools = true;
    if ((effects & POINTS_ANY) && rule(KEPT_REFUSED))
        cache_release(call);
    for (unsigned rest = effects / FIRST_POINTER; rest; rest &= rest - 1)
        cache_release_for(call, call_word(call, __builtin_ctz(rest)));
}

CUresult dispatch_call(struct call *call, CUresult (*handle)(struct call *), bool has_stream,
                       CUstream stream)
{
    struct use use_room[USES_MAX];
    call->use_room = use_room;
    self.depth++;
    call->context = call->current = state_current_context();
    if (has_stream && (call->stream = stream_find(call->current, stream)))
        call->context = call->stream->context;

    if (call->effects)
        apply_effects(call);
    CUresult result = handle(call);
    if (result != CUDA_SUCCESS && cache_may_have_caused(result, call->stream)) {
        cache_release(call);
        result = handle(call);
    }
    in_flight_end();
    if (result != CUDA_SUCCESS)
        dispatch_note_error(call->context, result);
    else
        advice_note_call(call);
    call->facts.result = (int)result;
    call_report(call);
    call->use_room = NULL;
    self.depth--;
    return result;
}

static CUstream stream_argument(const struct entry *entry, const struct arguments *arguments)
{
    CUstream stream = NULL;
    if (entry->stream >= 0)
        stream = (CUstream)arguments->word[entry->stream];
    else if (entry->stream == CONFIG_STREAM && arguments->word[0])
        stream = ((const CUlaunchConfig *)arguments->word[0])->hStream;
    if (stream)
        return stream;
    return entry->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

/* An exported stub leads to whatever the program would have been linked to without us. */
__attribute__((noinline)) static void *bind_export(unsigned index)
{
    void *target = loader_symbol(RTLD_NEXT, entries[index].name);
    if (hook_start(!target) && !target)
        target = entry_address(&entries[index]);
    dlerror();
    slots[index].target = target;
    return target;
}

__attribute__((noinline)) static CUresult full_path(unsigned slot, struct arguments *arguments)
{
    void *target = slots[slot].target;
    if (!target && !(target = bind_export(slot)))
        return hook_driver() ? CUDA_ERROR_NOT_FOUND : CUDA_ERROR_NO_DEVICE;
    /* Nested calls come from a tool or a later interposer, on behalf of the outer call. */
    if (self.depth || !hook_active)
        return (CUresult)arguments_invoke(arguments, target);

    const struct entry *entry = slots[slot].entry;
    /* GCC would clear it with `rep stos`, whose start-up is a fifth of a launch hook's cost. */
    struct call call;
    explicit_bzero(&call, sizeof call);
    call.facts.entry = entry->name;
    call.facts.frame = __builtin_frame_address(0);
    call.facts.kind = entry->kind;
    call.facts.async = entry->stream >= 0 || entry->stream == CONFIG_STREAM;
    call.arguments = arguments;
    call.target = target;
    call.effects = entry->effects;
    call.names_no_stream = entry->stream == NO_STREAM;
    uint64_t disturbances = process.disturbances;
    unsigned endings = process.endings;
    CUresult result = dispatch_call(&call, entry->handle,
                                    entry->stream != NO_STREAM && entry->stream != ANY_STREAM,
                                    stream_argument(entry, arguments));
    if (call.repeat.times && result == CUDA_SUCCESS && slots[slot].express)
        express_remember(&call, disturbances, endings);
    return result;
}

HOT int hook_dispatch(unsigned slot, struct arguments *arguments)
{
    CUresult result = CUDA_SUCCESS;
    if (slots[slot].target && !self.depth && express_call(&slots[slot], arguments, &result))
        return (int)result;
    return (int)full_path(slot, arguments);
}
