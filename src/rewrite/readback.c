/* A small read-back straight after a kernel goes through pinned memory that the host polls, which
 * saves the driver's round trips. */
#include "rewrite/readback.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/submit.h"
#include "order/wait.h"
#include "rewrite/engine.h"
#include "rewrite/pinning.h"
#include "rewrite/rewrite.h"

#include <stdlib.h>
#include <string.h>

enum {
    WARM_UP = 64,        /* read-backs; by then the set-up is a small part of the time spent */
    SURELY_BUSY = 4000,  /* nanoseconds after a launch in which no kernel can have ended */
    POLL_LIMIT = 200000, /* nanoseconds; then the driver waits, and can return a fault */
};

/* Used only under a claimed debt, except for the count. */
struct mailbox {
    atomic_uint candidates;
    struct fill_mailbox *host;
    CUdeviceptr device;
    uint32_t ticket;
    bool unusable;
};

const struct submission readback_submission = {
    .uses = &uses_anything, .work.ours = true, .barrier = true};

void *readback_start(const struct context *context)
{
    (void)context;
    return calloc(1, sizeof(struct mailbox));
}

void readback_end(void *state)
{
    struct mailbox *mailbox = state;
    pinning_forget(mailbox->host, sizeof *mailbox->host);
    free(mailbox);
}

static struct mailbox *mailbox_of(const struct call *call)
{
    return call->context->rewrites[REWRITE_readback];
}

static bool is_set_up(struct mailbox *mailbox)
{
    if (mailbox->host || mailbox->unusable)
        return !mailbox->unusable;
    CUstreamCaptureMode mode = capture_relax();
    mailbox->host = pinning_map(sizeof *mailbox->host, CU_MEMHOSTREGISTER_DEVICEMAP);
    mailbox->unusable =
        !mailbox->host || driver.host_device_pointer(&mailbox->device, mailbox->host, 0);
    capture_restore(mode);
    return !mailbox->unusable;
}

static bool has_arrived(const struct mailbox *mailbox)
{
    return __atomic_load_n(&mailbox->host->ticket, __ATOMIC_ACQUIRE) == mailbox->ticket;
}

/* False after a fault, or if the driver refused a post that was held. */
static bool await(const struct mailbox *mailbox)
{
    uint64_t start = clock_ns();
    while (!has_arrived(mailbox)) {
        if (clock_ns() - start > POLL_LIMIT)
            return !rule(MAILBOX_FAULT) ||
                   (relaxed_legacy_wait() == CUDA_SUCCESS && has_arrived(mailbox));
    }
    return true;
}

/* After a fault, the program's own call returns the error. */
enum reason readback_collect(struct call *call)
{
    const struct facts *facts = &call->facts;
    const struct fill_mailbox *box = mailbox_of(call)->host;
    bool arrived = await(mailbox_of(call));
    if (arrived) {
        memcpy((void *)facts->dst, facts->bytes <= sizeof box->word ? box->word : box->bytes,
               facts->bytes);
        call_serve(call, debt_commit(call)); /* our kernel may still be running */
    }
    debt_release();
    return arrived ? REASON_REWRITTEN : REASON_FAILED;
}

static bool post(struct call *call, struct mailbox *mailbox)
{
    const struct facts *facts = &call->facts;
    struct route_ticket ticket = submit_before(call, &readback_submission);
    mailbox->unusable =
        fill_post_to_mailbox(engine_module(call->context), mailbox->device, facts->src,
                             facts->bytes, ++mailbox->ticket, CU_STREAM_LEGACY) != CUDA_SUCCESS;
    if (!mailbox->unusable)
        submit_after(call, &readback_submission, ticket);
    return !mailbox->unusable;
}

static enum reason check(const struct call *call, struct pending_work *pending)
{
    const struct facts *facts = &call->facts;
    const struct copy *copy = &call->copy;
    if (facts->bytes > FILL_MAILBOX_MAX)
        return REASON_TOO_LARGE;
    if (call->stream->kind != STREAM_LEGACY)
        return REASON_PER_THREAD;
    if (!region_is_plain(&copy->src.region) || copy->src.region.context != call->context ||
        copy->dst.region.kind != MEMORY_PAGEABLE)
        return REASON_NOT_PLAIN;
    if (!facts->dst || !region_holds(&copy->src.region, facts->src, facts->bytes))
        return REASON_INVALID;
    if (call->context->sleeps)
        return REASON_SLEEPING;
    *pending = work_pending(call->context, NULL);
    if (pending->hazard)
        return pending->hazard;
    return pending->after_kernel && engine_may_launch(call->context, pending) ? REASON_NONE
                                                                              : REASON_NO_GAIN;
}

/* On an idle stream the driver's copy is the faster. */
static bool is_busy(struct context *context)
{
    return clock_ns() - work_take_launch_time(context) < SURELY_BUSY ||
           relaxed_query(CU_STREAM_LEGACY) == CUDA_ERROR_NOT_READY;
}

enum reason readback_screen(const struct call *call)
{
    return call_is_blocking_line(call, KIND_DOWNLOAD) ? REASON_NONE : REASON_UNRELATED;
}

enum reason readback_attempt(struct call *call)
{
    struct pending_work pending;
    enum reason reason = check(call, &pending);
    if (reason)
        return reason;
    struct mailbox *mailbox = mailbox_of(call);
    if (mailbox->candidates < WARM_UP) {
        mailbox->candidates++;
        return REASON_WARMING_UP;
    }
    if (!is_busy(call->context))
        return REASON_NO_GAIN;
    if ((reason = debt_claim(call, &pending)))
        return reason;
    if (is_set_up(mailbox) && post(call, mailbox))
        return readback_collect(call);
    debt_release();
    return REASON_FAILED;
}

struct fill_launch readback_plan(struct call *call, void *job)
{
    const struct facts *facts = &call->facts;
    struct pending_work pending;
    if (!option(OPTION_READBACKS) || check(call, &pending) || debt_claim(call, &pending))
        return (struct fill_launch){0};
    struct mailbox *mailbox = mailbox_of(call);
    if (mailbox->host && !mailbox->unusable)
        return fill_plan_post(engine_module(call->context), mailbox->device, facts->src,
                              facts->bytes, ++mailbox->ticket, job);
    debt_release();
    return (struct fill_launch){0};
}
