/* Carries out one piece of work. Addresses are looked up now, so memory freed too early faults. */
#include "model.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    HOST_FUNCTION_GRACE_NS = 200 * 1000 * 1000,
    NS_PER_SECOND = 1000 * 1000 * 1000
};

static pthread_cond_t host_function_returned = PTHREAD_COND_INITIALIZER;

static enum advance fault(struct sim_work *work)
{
    context_fault(work->context);
    return FINISHED;
}

static unsigned char *locate(const struct side *side, const struct extent *extent, bool pageable)
{
    return pageable ? (unsigned char *)(uintptr_t)side->address
                    : allocation_bytes(side->address, side_span(side, extent));
}

static enum advance copy(struct sim_work *work)
{
    const struct action *action = &work->action;
    unsigned char *to = locate(&action->to, &action->extent, action->pageable_to);
    const unsigned char *from = action->bytes
                                    ? action->bytes
                                    : locate(&action->from, &action->extent, action->pageable_from);
    if (!to || !from)
        return fault(work);
    for (size_t z = 0; z < action->extent.depth; z++)
        for (size_t y = 0; y < action->extent.height; y++)
            memmove(to + z * action->to.slice_pitch + y * action->to.pitch,
                    from + z * action->from.slice_pitch + y * action->from.pitch,
                    action->extent.width);
    return FINISHED;
}

static enum advance set(struct sim_work *work)
{
    const struct action *action = &work->action;
    unsigned char *row = locate(&action->to, &action->extent, false);
    if (!row)
        return fault(work);
    size_t width = action->extent.width;
    memcpy(row, &action->value, action->value_size);
    for (size_t filled = action->value_size; filled < width; filled *= 2)
        memcpy(row + filled, row, filled < width - filled ? filled : width - filled);
    for (size_t y = 1; y < action->extent.height; y++)
        memcpy(row + y * action->to.pitch, row, width);
    return FINISHED;
}

static bool value_arrived(const struct action *action, uint64_t seen)
{
    unsigned unused_bits = 64 - 8 * (unsigned)action->value_size;
    switch (action->flags & ~(unsigned)CU_STREAM_WAIT_VALUE_FLUSH) {
    case CU_STREAM_WAIT_VALUE_EQ:
        return seen == action->value;
    case CU_STREAM_WAIT_VALUE_AND:
        return (seen & action->value) != 0;
    case CU_STREAM_WAIT_VALUE_NOR:
        return ~(seen | action->value) << unused_bits != 0;
    default:
        return (int64_t)((seen - action->value) << unused_bits) >= 0;
    }
}

/* Atomic, because a host thread may be at the same word. */
static enum advance exchange_value(struct sim_work *work)
{
    const struct action *action = &work->action;
    void *word = allocation_bytes(action->to.address, action->value_size);
    if (!word)
        return fault(work);
    bool wide = action->value_size == sizeof(uint64_t);
    if (action->kind == WAIT_VALUE) {
        work->started = true;
        uint64_t seen = wide ? __atomic_load_n((uint64_t *)word, __ATOMIC_ACQUIRE)
                             : __atomic_load_n((uint32_t *)word, __ATOMIC_ACQUIRE);
        return value_arrived(action, seen) ? FINISHED : STUCK;
    }
    if (wide)
        __atomic_store_n((uint64_t *)word, action->value, __ATOMIC_RELEASE);
    else
        __atomic_store_n((uint32_t *)word, (uint32_t)action->value, __ATOMIC_RELEASE);
    return FINISHED;
}

static void *call_host_function(void *argument)
{
    struct sim_work *work = argument;
    const struct action *action = &work->action;
    if (action->callback)
        action->callback(action->callback_stream, (CUresult)action->value, action->argument);
    else
        action->function(action->argument);
    model_lock();
    work->returned = true;
    work_release(work);
    pthread_cond_broadcast(&host_function_returned);
    model_unlock();
    return NULL;
}

/* It gets a thread, as on the real driver, since it may block on the one that submitted it. The
 * caller gives it time to return, which keeps the order of work the same from run to run. */
static enum advance run_host_function(struct sim_work *work)
{
    if (work->started)
        return work->returned ? FINISHED : STUCK;
    work->started = true;
    work->action.value = work->context->fault;
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_host_function, work_hold(work)) ||
        pthread_detach(thread))
        fatal(EXIT_FAILURE, "cannot start a thread for a host function");
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += HOST_FUNCTION_GRACE_NS;
    limit.tv_sec += limit.tv_nsec / NS_PER_SECOND;
    limit.tv_nsec %= NS_PER_SECOND;
    model.unlocks++;
    while (!work->returned)
        if (pthread_cond_timedwait(&host_function_returned, &model.lock, &limit))
            return ADVANCED;
    return FINISHED;
}

/* Memory from cuMemAlloc stays until a synchronise. */
static enum advance free_memory(struct sim_work *work)
{
    struct allocation *allocation = allocation_at(work->action.to.address);
    if (allocation && allocation->id == work->action.value && allocation->kind != DEVICE)
        allocation_delete(allocation);
    return FINISHED;
}

enum advance perform(struct sim_work *work)
{
    /* A fault ends the context's work, but for callbacks, which are told of it. */
    bool owed = work->action.kind == HOST_FUNCTION && (work->started || work->action.callback);
    if (work->context->fault && !owed)
        return FINISHED;
    switch (work->action.kind) {
    case KERNEL:
        return perform_kernel(work);
    case COPY:
        return copy(work);
    case SET:
        return set(work);
    case HOST_FUNCTION:
        return run_host_function(work);
    case WAIT_VALUE:
    case WRITE_VALUE:
        return exchange_value(work);
    case FREE:
        return free_memory(work);
    default:
        return FINISHED;
    }
}
