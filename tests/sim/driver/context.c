/* Contexts. The first slots are the devices' primary ones, whose handles never change. */
#include "api.h"

#include <string.h>

static struct sim_context contexts[MAX_CONTEXTS];

static struct {
    unsigned references, flags;
} primaries[MAX_DEVICES];

static void begin(struct sim_context *context, CUdevice device, unsigned flags)
{
    *context = (struct sim_context){
        .object.live = true,
        .index = (size_t)(context - contexts),
        .id = ++model.next_id,
        .device = device,
        .flags = flags,
        .limits = {[CU_LIMIT_STACK_SIZE] = 1 << 10,
                   [CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20,
                   [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20},
    };
    context->legacy = stream_new(context, CU_STREAM_DEFAULT);
}

static void end(struct sim_context *context)
{
    if (context->object.live)
        schedule_wait_context(context);
    if (!context->object.live)
        return;
    streams_sweep(context);
    events_sweep(context);
    graphs_sweep(context);
    modules_sweep(context);
    textures_sweep(context);
    allocations_sweep(context);
    pools_settle(&(struct coverage){.context = context, .last_id = UINT64_MAX});
    heap_sweep(context);
    context->object.live = false;
}

void contexts_reset(void)
{
    for (size_t i = 0; i < MAX_CONTEXTS; i++)
        end(&contexts[i]);
    memset(primaries, 0, sizeof primaries);
}

static struct sim_context *slot_of(CUcontext handle)
{
    uintptr_t offset = (uintptr_t)handle - (uintptr_t)contexts;
    return offset < sizeof contexts && offset % sizeof *contexts == 0 ? (struct sim_context *)handle
                                                                      : NULL;
}

struct sim_context *context_current(void)
{
    struct sim_thread *thread = this_thread();
    return thread->depth ? thread->stack[thread->depth - 1] : NULL;
}

struct sim_context *context_find(CUcontext handle)
{
    struct sim_context *context = handle ? slot_of(handle) : context_current();
    return context && context->object.live ? context : NULL;
}

static CUresult find(CUcontext handle, struct sim_context **context)
{
    *context = context_find(handle);
    if (*context)
        return CUDA_SUCCESS;
    bool existed = handle ? slot_of(handle) : context_current();
    return existed ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult context_check(void)
{
    struct sim_context *context;
    TRY(find(NULL, &context));
    return context->fault;
}

void context_fault(struct sim_context *context)
{
    context->fault = (CUresult)model.settings[SIM_FAULT_ERROR];
}

CUresult primary_retain(CUcontext *handle, CUdevice device)
{
    TRY(device_check(device));
    TRY(ANSWER(handle, (CUcontext)&contexts[device]));
    if (!contexts[device].object.live)
        begin(&contexts[device], device, primaries[device].flags);
    primaries[device].references++;
    return CUDA_SUCCESS;
}

CUresult primary_release(CUdevice device)
{
    TRY(device_check(device));
    if (!primaries[device].references)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--primaries[device].references == 0)
        end(&contexts[device]);
    return CUDA_SUCCESS;
}

CUresult primary_reset(CUdevice device)
{
    TRY(device_check(device));
    end(&contexts[device]);
    primaries[device].flags = 0;
    return CUDA_SUCCESS;
}

CUresult primary_set_flags(CUdevice device, unsigned flags)
{
    TRY(device_check(device));
    contexts[device].flags = primaries[device].flags = flags;
    return CUDA_SUCCESS;
}

CUresult primary_state(CUdevice device, unsigned *flags, int *active)
{
    TRY(device_check(device));
    TRY(ANSWER(flags, primaries[device].flags));
    return ANSWER(active, contexts[device].object.live);
}

CUresult context_create(CUcontext *handle, unsigned flags, CUdevice device)
{
    TRY(device_check(device));
    for (size_t i = MAX_DEVICES; i < MAX_CONTEXTS; i++) {
        if (contexts[i].object.live)
            continue;
        TRY(ANSWER(handle, (CUcontext)&contexts[i]));
        begin(&contexts[i], device, flags);
        return context_push(*handle);
    }
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult context_destroy(CUcontext handle)
{
    if (!handle)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_context *context = context_find(handle);
    if (!context || context->index < MAX_DEVICES)
        return CUDA_ERROR_INVALID_CONTEXT;
    end(context);
    return context == context_current() ? context_pop(NULL) : CUDA_SUCCESS;
}

CUresult context_push(CUcontext handle)
{
    struct sim_thread *thread = this_thread();
    if (!slot_of(handle))
        return handle ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
    if (thread->depth == MAX_CONTEXT_DEPTH)
        return CUDA_ERROR_OUT_OF_MEMORY;
    thread->stack[thread->depth++] = slot_of(handle);
    return CUDA_SUCCESS;
}

CUresult context_pop(CUcontext *handle)
{
    if (!context_current())
        return CUDA_ERROR_INVALID_CONTEXT;
    if (handle)
        *handle = (CUcontext)context_current();
    this_thread()->depth--;
    return CUDA_SUCCESS;
}

CUresult context_set(CUcontext handle)
{
    if (handle && !slot_of(handle))
        return CUDA_ERROR_INVALID_CONTEXT;
    context_pop(NULL);
    return handle ? context_push(handle) : CUDA_SUCCESS;
}

CUresult context_device(CUdevice *device, CUcontext handle)
{
    struct sim_context *context;
    TRY(find(handle, &context));
    return ANSWER(device, context->device);
}

CUresult context_id(CUcontext handle, unsigned long long *id)
{
    struct sim_context *context;
    TRY(find(handle, &context));
    return ANSWER(id, context->id);
}

CUresult context_set_flags(unsigned flags)
{
    context_current()->flags = flags;
    return CUDA_SUCCESS;
}

CUresult context_set_limit(CUlimit limit, size_t value)
{
    if (limit >= CU_LIMIT_MAX)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE && context_current()->heap)
        return CUDA_ERROR_INVALID_VALUE;
    context_current()->limits[limit] = value;
    return CUDA_SUCCESS;
}

CUresult context_limit(size_t *value, CUlimit limit)
{
    if (limit >= CU_LIMIT_MAX)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    return ANSWER(value, context_current()->limits[limit]);
}

CUresult context_synchronize(CUcontext handle)
{
    struct sim_context *context;
    TRY(find(handle, &context));
    TRY(capture_check_context(context));
    struct coverage coverage = {.context = context, .last_id = model.next_id};
    TRY(schedule_wait_context(context));
    pools_settle(&coverage);
    return CUDA_SUCCESS;
}
