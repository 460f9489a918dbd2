/* What happens around every entry point: counting, injected failures and the common checks. */
#include "model.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct failure {
    uint64_t nth;
    CUresult error;
};

static struct failure by_entry, by_module;
static const struct entry_point *failing_entry;
static char failing_module[256];
static atomic_bool callers_matter;
static const struct sim_watcher *_Atomic watcher;

static struct entry_point *entry_named(const char *symbol)
{
    for (size_t i = 0; i < entry_count; i++)
        if (strcmp(entries[i].symbol, symbol) == 0)
            return &entries[i];
    fatal(EXIT_FAILURE, "no entry point is named %s", symbol);
}

static CUresult inject(struct failure *failure)
{
    CUresult error = failure->error;
    bool once = failure->nth != 0;
    if (!error || (once && --failure->nth))
        return CUDA_SUCCESS;
    if (once)
        failure->error = CUDA_SUCCESS;
    model.counters[SIM_FAILURES]++;
    return error;
}

static CUresult check_needs(enum needs needs)
{
    if (needs == NOTHING)
        return CUDA_SUCCESS;
    if (!model.initialised || model.forked)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (model.shut_down)
        return CUDA_ERROR_DEINITIALIZED;
    if (needs == INIT)
        return CUDA_SUCCESS;
    TRY(context_check());
    return needs == UNSAFE ? capture_check_unsafe() : CUDA_SUCCESS;
}

CUresult call_begin(struct entry_point *entry, const void *caller)
{
    /* Before our lock: a constructor may call the driver with the loader's lock held. */
    Dl_info object = {0};
    if (callers_matter)
        dladdr(caller, &object);
    const struct sim_watcher *watching = watcher;
    CUresult verdict = watching ? (CUresult)watching->before(entry->symbol, caller) : CUDA_SUCCESS;

    model_lock();
    struct sim_thread *thread = this_thread();
    thread->last_call = entry->symbol;
    thread->per_thread = entry->per_thread;
    thread->waited = false;
    entry->calls++;
    model.counters[SIM_CALLS]++;
    if (model.trace)
        fprintf(stderr, "sim: %s\n", entry->symbol);
    model.counters[SIM_FAILURES] += verdict != CUDA_SUCCESS;
    TRY(verdict);
    if (entry == failing_entry)
        TRY(inject(&by_entry));
    if (object.dli_fname && strstr(object.dli_fname, failing_module))
        TRY(inject(&by_module));
    return check_needs(entry->needs);
}

CUresult call_end(const struct entry_point *entry, const void *caller, CUresult result)
{
    struct sim_thread *thread = this_thread();
    if (model.trace && result)
        fprintf(stderr, "sim: %s returned %d\n", thread->last_call, (int)result);
    if (!model.forked && !model.shut_down)
        schedule_after_call();
    model_unlock();
    const struct sim_watcher *watching = watcher;
    if (watching && watching->after)
        watching->after(entry->symbol, caller, (int)result);
    return result;
}

void calls_reset(void)
{
    by_entry = by_module = (struct failure){0};
    callers_matter = false;
    watcher = NULL;
    for (size_t i = 0; i < entry_count; i++) {
        entries[i].calls = 0;
        entries[i].hidden = false;
    }
}

EXPORT uint64_t sim_calls(const char *symbol)
{
    model_lock();
    uint64_t calls = entry_named(symbol)->calls;
    model_unlock();
    return calls;
}

EXPORT const char *sim_last_call(void)
{
    model_lock();
    const char *symbol = this_thread()->last_call;
    model_unlock();
    return symbol ? symbol : "";
}

EXPORT void sim_fail_call(const char *symbol, uint64_t nth, int error)
{
    model_lock();
    failing_entry = entry_named(symbol);
    by_entry = (struct failure){nth, (CUresult)error};
    model_unlock();
}

EXPORT void sim_fail_from(const char *module, uint64_t nth, int error)
{
    model_lock();
    snprintf(failing_module, sizeof failing_module, "%s", module);
    by_module = (struct failure){nth, (CUresult)error};
    callers_matter = error != 0;
    model_unlock();
}

EXPORT void sim_watch(const struct sim_watcher *next)
{
    watcher = next;
}
