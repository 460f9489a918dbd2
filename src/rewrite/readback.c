/* A small read-back straight after a kernel goes through pinned memory that the host polls, which
 * saves the driver's round trips. */
#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/submit.h"
#include "order/wait.h"
#include "rewrite/engine.h"
#include "rewrite/rewrite.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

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

void *readback_start(const struct context *context)
{
    (void)context;
    return calloc(1, sizeof(struct mailbox));
}

void readback_end(void *state)
{
    struct mailbox *mailbox = state;
    if (mailbox->host)
        munmap(mailbox->host, sizeof *mailbox->host);
    free(mailbox);
}

static bool set_up(struct mailbox *mailbox)
{
    void *page = mmap(NULL, sizeof *mailbox->host, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    mailbox->host = page;
    return driver.host_register(page, sizeof *mailbox->host, CU_MEMHOSTREGISTER_DEVICEMAP) ==
               CUDA_SUCCESS &&
           driver.host_device_pointer(&mailbox->device, page, 0) == CUDA_SUCCESS;
}

static CUresult await(const struct mailbox *mailbox)
{
    uint64_t start = clock_ns();
    while (__atomic_load_n(&mailbox->host->ticket, __ATOMIC_ACQUIRE) != mailbox->ticket) {
        if (clock_ns() - start > POLL_LIMIT)
            return rule(MAILBOX_FAULT) ? relaxed_legacy_wait() : CUDA_SUCCESS;
    }
    return CUDA_SUCCESS;
}

static enum reason read_through(struct call *call, struct mailbox *mailbox)
{
    const struct facts *facts = &call->facts;
    if (!mailbox->host && !mailbox->unusable) {
        CUstreamCaptureMode mode = capture_relax();
        mailbox->unusable = !set_up(mailbox);
        capture_restore(mode);
    }
    if (mailbox->unusable)
        return REASON_FAILED;
    struct submission submission = {.uses = &uses_anything, .work.ours = true, .barrier = true};
    struct route_ticket ticket = submit_before(call, &submission);
    if (fill_post_to_mailbox(engine_module(call->context), mailbox->device, facts->src,
                             facts->bytes, ++mailbox->ticket, CU_STREAM_LEGACY) != CUDA_SUCCESS) {
        mailbox->unusable = true;
        return REASON_FAILED;
    }
    submit_after(call, &submission, ticket);
    /* After a fault, the program's own call returns the error. */
    if (await(mailbox) != CUDA_SUCCESS)
        return REASON_FAILED;
    const struct fill_mailbox *box = mailbox->host;
    memcpy((void *)facts->dst, facts->bytes <= sizeof box->word ? box->word : box->bytes,
           facts->bytes);
    return REASON_REWRITTEN;
}

static enum reason check(const struct call *call)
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
    return call->context->sleeps ? REASON_SLEEPING : REASON_NONE;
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
    enum reason reason = check(call);
    if (reason)
        return reason;
    struct mailbox *mailbox = call->context->rewrites[REWRITE_readback];
    struct pending_work pending = work_pending(call->context, NULL);
    if (pending.hazard)
        return pending.hazard;
    if (!pending.after_kernel || !engine_may_launch(call->context, &pending))
        return REASON_NO_GAIN;
    if (mailbox->candidates < WARM_UP) {
        mailbox->candidates++;
        return REASON_WARMING_UP;
    }
    if (!is_busy(call->context))
        return REASON_NO_GAIN;
    reason = debt_claim(call, &pending);
    if (reason)
        return reason;
    reason = read_through(call, mailbox);
    if (reason == REASON_REWRITTEN)
        call_serve(call, debt_commit(call)); /* our kernel may still be running */
    debt_release();
    return reason;
}
