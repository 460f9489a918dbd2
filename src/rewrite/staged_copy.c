/* The driver stages a pageable copy on one thread. A large one goes through our own staging, with
 * several. It keeps its wait and its place in its stream, and is over when it returns. */
#include "base/driver.h"
#include "base/hot.h"
#include "base/rules.h"
#include "order/order.h"
#include "order/pieces.h"
#include "rewrite/constant.h"
#include "rewrite/rewrite.h"
#include "rewrite/staging.h"
#include "rewrite/workers.h"
#include "track/addresses.h"
#include "track/process.h"

enum {
    /* An asynchronous upload of this size overflows the driver's staging, and so waits. Driver 580
     * does from a quarter of it. */
    DRIVER_WAITS_FROM = 16 << 20,
    /* On shorter rows the copy engine, not the host, is taken to be the limit. */
    WIDTH_LEAST = 64
};

void *staged_copy_start(const struct context *context)
{
    (void)context;
    return staging_create();
}

void staged_copy_close(void *state)
{
    staging_close(state);
}

void staged_copy_end(void *state)
{
    staging_free(state);
}

static bool is_upload(const struct call *call)
{
    return call->facts.kind == KIND_UPLOAD;
}

HOT enum reason staged_copy_screen(const struct call *call)
{
    const struct facts *facts = &call->facts;
    bool is_pageable = is_upload(call)
                           ? facts->src_memory == MEMORY_PAGEABLE
                           : facts->kind == KIND_DOWNLOAD && facts->dst_memory == MEMORY_PAGEABLE;
    return is_pageable && facts->bytes >= option(OPTION_STAGING_FROM) &&
                   stream_is_known(call->stream)
               ? REASON_NONE
               : REASON_UNRELATED;
}

/* Unlike a mapping's, the range of a pool's allocation has no holes and no read-only parts. */
static bool is_from_own_pool(const struct call *call, const struct copy_end *end)
{
    CUmemoryPool pool = NULL;
    int device = -1;
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    return end->region.kind == MEMORY_OTHER && end->address &&
           !driver.pointer_attributes(2, names, (void *[]){&pool, &device}, end->address) && pool &&
           device == call->context->device;
}

static enum reason check(const struct call *call)
{
    const struct copy *copy = &call->copy;
    const struct copy_end *host = is_upload(call) ? &copy->src : &copy->dst;
    const struct copy_end *device = is_upload(call) ? &copy->dst : &copy->src;
    bool is_plain = region_is_plain(&device->region) && device->region.context == call->context;
    if (!is_plain && !is_from_own_pool(call, device))
        return REASON_NOT_PLAIN;
    bool is_valid = copy->is_regular &&
                    region_holds(&device->region, device->address, device->extent) &&
                    copy_end_is_pageable(host) && !address_is_stale(host->address);
    if (!is_valid && rule(STAGED_CHECKED))
        return REASON_INVALID;
    if (copy->width < WIDTH_LEAST || call->context->walks_host_pages ||
        constant_would_skip_wait(call))
        return REASON_NO_GAIN;
    return workers_can_help() ? REASON_NONE : REASON_ONE_CORE;
}

static bool would_have_waited(const struct call *call)
{
    return call_is_blocking(call) || !rule(STAGED_ASYNC) ||
           (!process_has(PROCESS_DEVICE_READS_HOST) &&
            (!is_upload(call) || call->facts.bytes >= DRIVER_WAITS_FROM));
}

static enum reason await_turn(const struct call *call)
{
    if (would_have_waited(call))
        return pieces_await_turn(call);
    return driver.stream_query(call->stream->handle) ? REASON_WOULD_WAIT : REASON_NONE;
}

/* Returns the call's result, and leaves the outcome in `*reason`. */
static CUresult copy(const struct call *call, enum reason *reason)
{
    struct exclusion exclusion;
    CUstreamCaptureMode mode = capture_relax();
    bool is_alone = !(*reason = await_turn(call)) &&
                    !(*reason = pieces_begin(call, &exclusion, would_have_waited(call)));
    if (is_alone)
        *reason = staging_copy(call->context->rewrites[REWRITE_staged_copy], call);
    capture_restore(mode);
    /* Nobody may see the part of a copy that failed, so the driver repeats it in the exclusion. */
    bool is_repeated = is_alone && *reason == REASON_FAILED;
    CUresult result = is_repeated ? call_forward(call) : CUDA_SUCCESS;
    if (is_alone)
        exclusion_end(&exclusion);
    return is_repeated || *reason == REASON_REWRITTEN ? result : call_forward(call);
}

enum reason staged_copy_attempt(struct call *call)
{
    enum reason reason = check(call);
    if (reason ||
        (reason = staging_prepare(call->context->rewrites[REWRITE_staged_copy], call->facts.bytes)))
        return reason;
    struct ordering ordering;
    order_before(call, &ordering);
    call_serve(call, order_after(call, &ordering, copy(call, &reason)));
    call->facts.kept_wait = true;
    return reason;
}
