/* The ends of contexts, and the settings that bear on rewriting. */
#include "base/driver.h"
#include "base/rules.h"
#include "hook/handlers.h"
#include "rewrite/debt.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "track/primary.h"
#include "track/process.h"

CUresult handle_primary_retain(struct call *call)
{
    call_announce(call);
    struct primary *primary = primary_lock(call_unsigned(call, 1));
    CUresult result = call_forward(call);
    if (result == CUDA_SUCCESS && primary) {
        primary->handle = *(CUcontext *)call_pointer(call, 0);
        primary->retains++;
    } else if (result == CUDA_SUCCESS) {
        process_bypass("more than 256 devices", "");
    }
    primary_unlock(primary);
    return result;
}

/* Once the driver is done, the context's handles may be another thread's. */
static void prepare_to_end(struct context *context)
{
    context_close(context);
    uses_forget_functions();
}

CUresult handle_context_destroy(struct call *call)
{
    struct context *context = context_find(call_pointer(call, 0));
    call_announce(call);
    debt_pay(call);
    if (!context || !rule(RESET_FORGETS))
        return call_forward(call);
    prepare_to_end(context);
    state_suspend_context(context);
    CUresult result = call_forward(call);
    if (result == CUDA_SUCCESS) {
        state_end_context(context);
    } else {
        context_hide(context, false);
        context_reopen(context);
    }
    return result;
}

/* It destroys the context unless cuCtxAttach has been called, which nothing tells us. Forgetting a
 * context that lives on is safe only if nothing is rewritten afterwards. */
CUresult handle_context_detach(struct call *call)
{
    process_bypass("the program called ", call->facts.entry);
    submit_settle(call);
    cache_release(call);
    return handle_context_destroy(call);
}

static bool has_ended(const struct call *call, unsigned device)
{
    unsigned flags = 0;
    int active = 0;
    if (call->facts.kind != KIND_RESET && driver.primary_state((CUdevice)device, &flags, &active))
        process_bypass("the state of a context could not be read", "");
    return !active;
}

/* A reset ends the context; a release does if it was the last. The handle stays the device's. */
CUresult handle_primary_end(struct call *call)
{
    unsigned device = call_unsigned(call, 0);
    call_announce(call);
    debt_pay(call);
    struct primary *primary = primary_lock(device);
    struct context *context = rule(RESET_FORGETS) ? primary_context(device) : NULL;
    if (primary)
        primary->retains -=
            call->facts.kind == KIND_RESET ? primary->retains : primary->retains > 0;
    if (primary && context && !primary->retains)
        prepare_to_end(context);
    CUresult result = call_forward(call);
    if (context && result == CUDA_SUCCESS && has_ended(call, device)) {
        state_suspend_context(context);
        state_end_context(context);
    } else if (context) {
        context_reopen(context);
    }
    primary_unlock(primary);
    return result;
}

CUresult handle_set_limit(struct call *call)
{
    if (call_unsigned(call, 0) == CU_LIMIT_PRINTF_FIFO_SIZE)
        process.printf_sized = true;
    /* Its addresses could then be taken for pairs of small integers. */
    if (call_unsigned(call, 0) == CU_LIMIT_MALLOC_HEAP_SIZE && call_word(call, 1) > INT32_MAX)
        process.hidden_uses = true;
    return handle_pays(call);
}

CUresult handle_context_flags(struct call *call)
{
    CUresult result = handle_pays(call);
    if (result == CUDA_SUCCESS)
        context_note_flags(call->context, call_unsigned(call, 0));
    return result;
}

CUresult handle_primary_flags(struct call *call)
{
    CUresult result = handle_pays(call);
    if (result == CUDA_SUCCESS)
        context_note_flags(primary_context(call_unsigned(call, 0)), call_unsigned(call, 1));
    return result;
}
