#include "order/debt.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/hot.h"
#include "base/log.h"
#include "base/options.h"
#include "base/rules.h"
#include "order/hold.h"
#include "order/route.h"
#include "order/wait.h"
#include "track/process.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum state {
    OWED_NOTHING,
    OWED_UNMARKED,   /* the legacy stream's tail; a run of skips shares one marker */
    OWED_MARKED,     /* the context's marker event */
    OWED_UNTIL_IDLE, /* the marker could not be recorded, so the whole legacy stream */
    OWED_ROUTED,     /* the lanes' markers */
};

/* The driver copies a pageable source before an asynchronous upload returns, but does not promise
 * to. Pages that are never used cost nothing. */
enum {
    STAGING_BYTES = 4 << 20,
    STAGING_ALIGNMENT = 16
};
static _Alignas(STAGING_ALIGNMENT) unsigned char staging[STAGING_BYTES];
static size_t staged;

/* Held while a marker is recorded, never while one is waited for. Taken before a route's lock. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static _Atomic enum state state;
static struct context *_Atomic owed_context;
static _Atomic uint64_t serial;
static atomic_bool claimed;
static unsigned payers;
static uint64_t skips;

/* Written under the lock, and read without it by calls that have nothing to do. */
static void set_state(enum state next)
{
    atomic_store_explicit(&state, next, memory_order_release);
}

static enum reason claim_locked(const struct context *context)
{
    if (process_keeps_order() || claimed || payers ||
        (state != OWED_NOTHING && owed_context != context))
        return REASON_THREADS;
    if (state == OWED_NOTHING)
        skips = staged = 0;
    if (skips >= option(OPTION_MAX_SKIPS) && rule(PERIODIC_WAIT))
        return REASON_PERIODIC;
    atomic_store_explicit(&claimed, true, memory_order_relaxed);
    return REASON_NONE;
}

enum reason debt_claim(const struct call *call, const struct pending_work *pending)
{
    if (process_has(PROCESS_SHARED) && rule(SHARED_MEMORY))
        return REASON_SHARED;
    if (pending->hazard)
        return pending->hazard;
    if (process_has(PROCESS_PRINTF_SIZED) && rule(PRINTF_WAITS))
        return REASON_PRINTF;
    if (process_has(PROCESS_EXITING))
        return REASON_NO_GAIN;
    pthread_mutex_lock(&lock);
    enum reason reason = claim_locked(call->context);
    pthread_mutex_unlock(&lock);
    return reason;
}

const void *debt_stage(const void *bytes, size_t size)
{
    if (!rule(SOURCE_CAPTURED))
        return bytes;
    if (size > STAGING_BYTES - staged)
        return NULL;
    void *copy = memcpy(staging + staged, bytes, size);
    staged += (size + STAGING_ALIGNMENT - 1) / STAGING_ALIGNMENT * STAGING_ALIGNMENT;
    return copy;
}

void debt_release(void)
{
    atomic_store_explicit(&claimed, false, memory_order_release);
}

bool debt_try_commit(struct call *call)
{
    pthread_mutex_lock(&lock);
    /* A thread that has begun to pay is waiting on the marker, which a new debt would move. One
     * that has begun a capture, or to exit, has paid already and will not again. */
    bool overtaken =
        payers || process_has(PROCESS_EXITING) || (process.captures && rule(NO_CAPTURE));
    if (!overtaken) {
        if (state == OWED_ROUTED && !call->facts.routed)
            route_paid(owed_context->route);
        atomic_store_explicit(&owed_context, call->context, memory_order_release);
        atomic_store_explicit(&serial, serial + 1, memory_order_release);
        set_state(call->facts.routed ? OWED_ROUTED : OWED_UNMARKED);
        skips++;
        uses_note_gain();
        process_note(PROCESS_DEBTS);
        process_invalidate();
    }
    pthread_mutex_unlock(&lock);
    return !overtaken;
}

CUresult debt_commit(struct call *call)
{
    return debt_try_commit(call) ? CUDA_SUCCESS : relaxed_legacy_wait();
}

static void mark_locked(void)
{
    if (state != OWED_UNMARKED)
        return;
    CUresult result = driver.event_record(owed_context->debt_marker, CU_STREAM_LEGACY);
    set_state(result == CUDA_SUCCESS ? OWED_MARKED : OWED_UNTIL_IDLE);
}

bool debt_is_owed(void)
{
    return state != OWED_NOTHING;
}

bool debt_is_over(void)
{
    pthread_mutex_lock(&lock);
    bool is_over = process_keeps_order() && !claimed && state == OWED_NOTHING;
    pthread_mutex_unlock(&lock);
    return is_over;
}

bool debt_mark_in(const struct context *context)
{
    if (owed_context != context)
        return !rule(NON_BLOCKING_PAYS);
    if (state == OWED_UNMARKED && rule(MARKER_FIRST)) {
        pthread_mutex_lock(&lock);
        if (owed_context == context)
            mark_locked();
        pthread_mutex_unlock(&lock);
    }
    /* With no marker it is paid now, while the legacy stream holds nothing later. */
    return state != OWED_UNTIL_IDLE;
}

void debt_mark(struct call *call)
{
    if (debt_is_owed() && !debt_mark_in(call->context == call->current ? call->context : NULL))
        debt_pay(call);
}

static void clear_locked(uint64_t paid_serial)
{
    if (serial != paid_serial)
        return;
    if (state == OWED_ROUTED && !claimed) /* or the markers may be the next debt's already */
        route_paid(owed_context->route);
    set_state(OWED_NOTHING);
}

static CUresult wait_for(struct marker *const *markers, size_t count, bool until_idle)
{
    for (size_t i = 0; i < count; i++) {
        until_idle = until_idle || wait_unseen(markers[i]->event) != CUDA_SUCCESS;
        marker_let_go(markers[i]);
    }
    return until_idle ? wait_unseen(NULL) : CUDA_SUCCESS;
}

static CUresult pay(void)
{
    pthread_mutex_lock(&lock);
    if (state == OWED_NOTHING) {
        pthread_mutex_unlock(&lock);
        return CUDA_SUCCESS;
    }
    struct context *context = owed_context;
    uint64_t paying = serial;
    context->visitors++; /* it is not closed: whoever ends it pays first */
    struct context_switch entered = context_enter(context);
    CUstreamCaptureMode mode = capture_relax();
    mark_locked();
    struct marker in_legacy = {.event = context->debt_marker, .holders = 1};
    struct marker *markers[LANES_MAX] = {&in_legacy};
    size_t count = state == OWED_ROUTED ? route_owed(context->route, markers) : 1;
    bool until_idle = state == OWED_UNTIL_IDLE;
    payers++;
    pthread_mutex_unlock(&lock);

    CUresult result = wait_for(markers, count, until_idle);
    capture_restore(mode);
    context_leave(entered);
    if (result != CUDA_SUCCESS)
        context->faulted = true; /* the program's next call gets the error from the driver */

    pthread_mutex_lock(&lock);
    payers--;
    clear_locked(paying);
    pthread_mutex_unlock(&lock);
    context->visitors--;
    return result;
}

void debt_pay(struct call *call)
{
    if (state == OWED_NOTHING)
        return;
    uint64_t start = clock_ns();
    pay();
    if (call)
        call->facts.paid += clock_ns() - start;
}

void debt_pay_elsewhere(struct call *call)
{
    if (owed_context != call->context)
        debt_pay(call);
}

uint64_t debt_serial(void)
{
    return serial;
}

HOT void debt_covered(const struct context *context, uint64_t covered)
{
    if (state == OWED_NOTHING)
        return;
    pthread_mutex_lock(&lock);
    if (owed_context == context)
        clear_locked(covered);
    pthread_mutex_unlock(&lock);
}

static void on_exit_pay(void)
{
    process_note(PROCESS_EXITING);
    /* Inside a hook, exit came from a signal handler, and this thread may hold our locks. */
    if (self.depth || (process_has(PROCESS_FORKED) && rule(FORK_FORGETS)) || !rule(EXIT_PAYS))
        return;
    hold_bar(KIND_OTHER); /* for good */
    CUresult result = pay();
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED)
        return;
    const char *name = "an unknown error";
    driver.error_name(result, &name);
    log_line("work before a skipped wait failed with %s; without the preload, that call would have "
             "returned it",
             name);
}

void debt_pay_at_exit(void)
{
    static atomic_flag registered = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&registered) && atexit(on_exit_pay) != 0)
        process_bypass("no exit handler could be registered", "");
}
