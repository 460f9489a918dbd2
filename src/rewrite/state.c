#include "rewrite/state.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "fill/fill.h"
#include "record/summary.h"
#include "rewrite/advice.h"
#include "rewrite/debt.h"
#include "rewrite/route.h"
#include "track/imports.h"
#include "track/process.h"
#include "track/uses.h"

#include <stdlib.h>

/* An ended context's record is freed only after this many more have ended, since a thread that
 * races with a reset should get the driver's error, not a crash of ours. */
enum {
    ENDED_KEPT = 16
};

enum {
    SPIN_NS = 2000000,
    NAP_NS = 20000
};

CUstreamCaptureMode capture_relax(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (driver.exchange_capture_mode(&mode) != CUDA_SUCCESS)
        mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    return mode;
}

void capture_restore(CUstreamCaptureMode mode)
{
    if (mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        driver.exchange_capture_mode(&mode);
}

CUresult wait_unseen(CUevent event)
{
    if (!process.pools || !rule(WAIT_TRIMS_NO_POOL))
        return event ? driver.event_synchronize(event)
                     : driver.stream_synchronize(CU_STREAM_LEGACY);
    for (uint64_t start = clock_ns();;) {
        CUresult result = event ? driver.event_query(event) : driver.stream_query(CU_STREAM_LEGACY);
        if (result != CUDA_ERROR_NOT_READY)
            return result;
        if (clock_ns() - start > SPIN_NS)
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
}

CUresult relaxed_legacy_wait(void)
{
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = wait_unseen(NULL);
    capture_restore(mode);
    return result;
}

CUresult relaxed_query(CUstream stream)
{
    CUstreamCaptureMode mode = capture_relax();
    CUresult result = driver.stream_query(stream);
    capture_restore(mode);
    return result;
}

static void equip(struct context *context)
{
    struct rewrites *rewrites = context->rewrites;
    /* A load waits for running kernels, and none has been launched in a context first seen. */
    if (process.bypassed || fill_module_load(&rewrites->module) != CUDA_SUCCESS)
        rewrites->module = NULL;
    if (option(OPTION_MODE) >= MODE_OVERLAP && option(OPTION_ROUTING))
        rewrites->route = route_create(context);
    cache_start(&rewrites->cache, context->device);
}

static void free_context(struct context *context)
{
    if (context && context->rewrites) {
        route_free(context->rewrites->route);
        fill_run_forget(context->rewrites->run);
        mailbox_forget(&context->rewrites->mailbox);
        free(context->rewrites);
    }
    free(context);
}

/* A reset context stays current until it is retained again; calls on it fail by themselves. */
static bool is_gone(CUresult result)
{
    return result == CUDA_ERROR_CONTEXT_IS_DESTROYED || result == CUDA_ERROR_INVALID_CONTEXT ||
           result == CUDA_ERROR_DEINITIALIZED;
}

static struct context *adopt(CUcontext handle)
{
    unsigned flags = 0;
    CUevent marker = NULL;
    CUresult result = driver.context_flags(&flags);
    if (result == CUDA_SUCCESS)
        result = driver.event_create(&marker, event_flags(flags & CU_CTX_SCHED_BLOCKING_SYNC));
    if (is_gone(result))
        return NULL;
    struct context *context = result == CUDA_SUCCESS ? context_describe(handle, flags) : NULL;
    if (!context || !(context->rewrites = calloc(1, sizeof *context->rewrites))) {
        process_bypass("a context could not be tracked", "");
        free(context);
        return NULL;
    }
    context->rewrites->marker = marker;
    char name[128] = "";
    if (driver.device_name(name, sizeof name - 1, context->device) == CUDA_SUCCESS)
        summary_note_device(name);
    if (rewriting())
        equip(context);
    struct context *known = context_publish(context);
    if (known != context)
        free_context(context);
    debt_pay_at_exit();
    return known;
}

struct context *state_current_context(void)
{
    CUcontext handle = NULL;
    CUresult result = driver.context_current(&handle);
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_INITIALIZED &&
        result != CUDA_ERROR_DEINITIALIZED && context_ever_seen())
        process_bypass("the current context could not be read", "");
    if (result != CUDA_SUCCESS || !handle)
        return NULL;
    struct context *context = context_find(handle);
    if (context)
        return context;
    CUstreamCaptureMode mode = capture_relax();
    context = adopt(handle);
    capture_restore(mode);
    return context;
}

void state_suspend_context(struct context *context)
{
    context_hide(context, true);
    context->rewrites->module = NULL;
    fill_module_forget(context->handle);
}

void state_end_context(struct context *context)
{
    static struct context *_Atomic ended[ENDED_KEPT];
    static atomic_uint count;
    context_retire(context);
    uses_forget_functions();
    free_context(atomic_exchange(&ended[count++ % ENDED_KEPT], context));
}

enum reason state_permits(struct call *call, enum option_id enabled_by)
{
    call_announce(call);
    if (!rewriting() && option(enabled_by) &&
        (enabled_by == OPTION_COPIES || enabled_by == OPTION_FREES))
        advice_note_observed(call);
    if (!rewriting())
        return REASON_OBSERVING;
    if (!option(enabled_by))
        return REASON_SWITCHED_OFF;
    if (call->excluded)
        return REASON_EXCLUDED;
    if (!call->context || call->context != call->current)
        return REASON_THREADS;
    if (call->context->faulted)
        return REASON_FAILED;
    if (process.captures && rule(NO_CAPTURE))
        return REASON_CAPTURE;
    if (process.shared && rule(SHARED_MEMORY))
        return REASON_SHARED;
    if (imports_are_hooked())
        return REASON_NONE;
    process_explain_bypass();
    return REASON_BYPASS;
}
