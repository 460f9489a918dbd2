#include "rewrite/readback.h"

#include "base/driver.h"
#include "base/rules.h"
#include "rewrite/debt.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"

#include <string.h>
#include <sys/mman.h>

enum {
    WARM_UP = 64,        /* read-backs; by then the set-up is a small part of the time spent */
    SURELY_BUSY = 4000,  /* nanoseconds after a launch in which no kernel can have ended */
    POLL_LIMIT = 200000, /* nanoseconds; then the driver waits, and can return a fault */
};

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

void mailbox_forget(struct mailbox *mailbox)
{
    if (mailbox->host)
        munmap(mailbox->host, sizeof *mailbox->host);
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
    submit_before(call, &submission);
    if (fill_post_to_mailbox(call->context->rewrites->module, mailbox->device, facts->src,
                             facts->bytes, ++mailbox->ticket, CU_STREAM_LEGACY) != CUDA_SUCCESS) {
        mailbox->unusable = true;
        return REASON_FAILED;
    }
    submit_after(call, &submission);
    /* After a fault, the program's own call returns the error. */
    if (await(mailbox) != CUDA_SUCCESS)
        return REASON_FAILED;
    const struct fill_mailbox *box = mailbox->host;
    memcpy((void *)facts->dst, facts->bytes <= sizeof box->word ? box->word : box->bytes,
           facts->bytes);
    return REASON_REWRITTEN;
}

static enum reason check(struct call *call, const struct copy *copy)
{
    const struct facts *facts = &call->facts;
    enum reason reason = state_permits(call, OPTION_READBACKS);
    if (reason)
        return reason;
    if (facts->bytes > FILL_MAILBOX_MAX)
        return REASON_TOO_LARGE;
    if (call->stream->kind != STREAM_LEGACY)
        return REASON_PER_THREAD;
    if (!place_is_plain(&copy->src) || copy->src.context != call->context ||
        copy->dst.kind != MEMORY_PAGEABLE)
        return REASON_NOT_PLAIN;
    if (!facts->dst || !place_holds(&copy->src, facts->src, facts->bytes))
        return REASON_INVALID;
    return call->context->sleeps ? REASON_SLEEPING : REASON_NONE;
}

/* On an idle stream the driver's copy is the faster. */
static bool is_busy(struct mailbox *mailbox)
{
    uint64_t launched = atomic_exchange_explicit(&mailbox->launched, 1, memory_order_relaxed);
    return clock_ns() - launched < SURELY_BUSY ||
           relaxed_query(CU_STREAM_LEGACY) == CUDA_ERROR_NOT_READY;
}

enum reason readback_attempt(struct call *call, const struct copy *copy, CUresult *result)
{
    enum reason reason = check(call, copy);
    if (reason)
        return reason;
    struct mailbox *mailbox = &call->context->rewrites->mailbox;
    struct outlook outlook = work_outlook(call->context, NULL);
    if (outlook.doubt)
        return outlook.doubt;
    if (!outlook.after_kernel || !engine_may_launch(call->context, &outlook))
        return REASON_NO_GAIN;
    if (mailbox->candidates < WARM_UP) {
        mailbox->candidates++;
        return REASON_WARMING_UP;
    }
    if (!is_busy(mailbox))
        return REASON_NO_GAIN;
    reason = debt_claim(call, &outlook);
    if (reason)
        return reason;
    reason = read_through(call, mailbox);
    if (reason == REASON_REWRITTEN)
        *result = debt_commit(call); /* our kernel may still be running */
    debt_release();
    return reason;
}
