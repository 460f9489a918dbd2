#include "track/context.h"

#include "base/driver.h"
#include "base/hot.h"
#include "track/allocations.h"
#include "track/process.h"
#include "track/work.h"

#include <stdlib.h>

enum {
    CONTEXT_SYNC_MEMOPS = 0x80
}; /* CU_CTX_SYNC_MEMOPS, which CUDA 12.0 lacks */

static struct context *contexts;
static atomic_uint alive;
static atomic_uint last_id;
static HOT_DATA atomic_uint changes; /* to the list, so that a thread's last find may be stale */

static void note_change(void)
{
    changes++;
    process_invalidate_handles();
}

static struct context *find_locked(CUcontext handle)
{
    struct context *context = contexts;
    while (context && (context->handle != handle || context->hidden))
        context = context->next;
    return context;
}

HOT struct context *context_find(CUcontext handle)
{
    static THREAD_LOCAL struct {
        CUcontext handle;
        struct context *context;
        unsigned changes;
    } last;
    if (last.context && last.handle == handle && last.changes == changes)
        return last.context;
    track_lock();
    last.handle = handle;
    last.context = find_locked(handle);
    last.changes = changes;
    track_unlock();
    return last.context;
}

void context_note_flags(struct context *context, unsigned flags)
{
    if (flags & CONTEXT_SYNC_MEMOPS)
        process_note(PROCESS_SHARED);
    if (context && (flags & CONTEXT_SYNC_MEMOPS))
        context->syncs_memops = true;
    if (context)
        context->sleeps = (flags & (CU_CTX_SCHED_YIELD | CU_CTX_SCHED_BLOCKING_SYNC)) != 0;
}

static struct stream standing_stream(struct context *context, CUstream handle,
                                     enum stream_kind kind)
{
    return (struct stream){.handle = handle, .context = context, .kind = kind, .lane = -1};
}

struct context *context_describe(CUcontext handle, unsigned flags)
{
    CUdevice device = 0;
    int reads_host = 1;
    if (driver.context_device(&device) != CUDA_SUCCESS)
        return NULL;
    struct context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->handle = handle;
    context->device = device;
    context->legacy = standing_stream(context, CU_STREAM_LEGACY, STREAM_LEGACY);
    context->per_thread = standing_stream(context, CU_STREAM_PER_THREAD, STREAM_PER_THREAD);
    context->unknown = standing_stream(context, NULL, STREAM_UNKNOWN);
    context_note_flags(context, flags);
    int devices = 0;
    if (driver.device_count(&devices) != CUDA_SUCCESS || devices != 1)
        process_note_many_contexts();
    driver.device_attribute(&reads_host, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
    int walks = 0;
    if (reads_host) {
        process_note(PROCESS_DEVICE_READS_HOST);
        driver.device_attribute(
            &walks, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES, device);
    }
    context->walks_host_pages = walks;
    return context;
}

struct context *context_publish(struct context *context)
{
    track_lock();
    struct context *first = find_locked(context->handle);
    if (!first) {
        context->id = ++last_id;
        context->waited_at = work_position();
        context->next = contexts;
        contexts = first = context;
        alive++;
        note_change(); /* an event may now be another context's */
    }
    track_unlock();
    return first;
}

void context_hide(struct context *context, bool hidden)
{
    track_lock();
    context->hidden = hidden;
    note_change();
    track_unlock();
}

void context_retire(struct context *context)
{
    track_lock();
    for (struct context **link = &contexts; *link; link = &(*link)->next) {
        if (*link == context) {
            *link = context->next;
            alive--;
            break;
        }
    }
    note_change();
    streams_forget(context);
    allocations_forget(context);
    work_forget(context);
    track_unlock();
}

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

void context_note_error(struct context *context, CUresult result)
{
    if (context && is_sticky(result))
        context->faulted = true;
}

unsigned context_count(void)
{
    return alive;
}

bool context_ever_seen(void)
{
    return last_id != 0;
}

struct context *context_visit_next(struct context *previous)
{
    uint32_t id = previous ? previous->id : 0;
    struct context *least = NULL;
    track_lock();
    for (struct context *context = contexts; context && context->id > id; context = context->next)
        if (!context->closed)
            least = context; /* the list runs from newest to oldest */
    if (least)
        least->visitors++;
    if (previous)
        previous->visitors--;
    track_unlock();
    return least;
}

static void set_closed(struct context *context, bool closed)
{
    track_lock();
    context->closed = closed;
    track_unlock();
}

void context_close(struct context *context)
{
    set_closed(context, true);
    spin_until_zero(&context->visitors);
}

void context_reopen(struct context *context)
{
    set_closed(context, false);
}

/* A debt paid in the wrong context would be lost, so each step has a second way. */
struct context_switch context_enter(const struct context *context)
{
    struct context_switch entered = {0};
    driver.context_current(&entered.previous);
    entered.switched = entered.previous != context->handle;
    entered.pushed = entered.switched && driver.context_push(context->handle) == CUDA_SUCCESS;
    if (entered.switched && !entered.pushed)
        driver.context_set(context->handle);
    return entered;
}

void context_leave(struct context_switch entered)
{
    CUcontext popped = NULL;
    if (entered.switched && (!entered.pushed || driver.context_pop(&popped) != CUDA_SUCCESS))
        driver.context_set(entered.previous);
}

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
