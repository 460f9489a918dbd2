/* Offers a copy to the rewrites that apply to it, and otherwise forwards it and notes what it told
 * the program. */
#include "base/driver.h"
#include "base/rules.h"
#include "rewrite/constant.h"
#include "rewrite/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "rewrite/upload.h"
#include "rewrite/write.h"
#include "track/addresses.h"
#include "track/process.h"

/* Addresses are looked for in uploads up to this size, or up to COPY_MAX if that is more. */
enum {
    SENT_MAX = 64 << 10
};

static bool is_blocking(const struct call *call)
{
    return !call->facts.async || call->made_blocking;
}

static bool is_foreign(const struct call *call, const struct place *place)
{
    return place_is_plain(place) && place->context != call->context;
}

static bool can_read_source(const struct call *call, const struct copy *copy)
{
    /* Managed memory may be the device's just now, write-combined memory is too slow to read, and
     * the gaps between rows may not be mapped. */
    if (!place_is_host(&copy->src) || copy->src.unreadable || copy->src_extent != call->facts.bytes)
        return false;
    if (is_blocking(call) || !call->stream)
        return true;
    /* A graph reads the source at each launch. */
    if (stream_in_capture(call->stream))
        return false;
    if (copy->src.kind != MEMORY_PINNED)
        return true;
    /* Earlier work may fill a pinned one first, or hold the copy back until the host has. */
    struct outlook outlook = work_outlook(call->context, NULL);
    return !outlook.opaque_unfinished &&
           !(outlook.reaching_unfinished && option(OPTION_MODE) >= MODE_OVERLAP) &&
           !books_device_may_write(call->context, call->facts.src, call->facts.bytes);
}

/* An address in device memory was noted on its way there, or is one that a kernel stored. */
static void note_addresses(const struct call *call, const struct copy *copy)
{
    const struct facts *facts = &call->facts;
    if (!addresses_are_watched())
        return;
    if (copy->dst.kind == MEMORY_PINNED && call->context && !is_blocking(call) && facts->bytes)
        books_note_device_write(call->context, facts->dst, copy->dst_extent);
    if (!addresses_fit(facts->dst, facts->bytes) ||
        (facts->bytes > SENT_MAX && facts->bytes > option(OPTION_COPY_MAX)) ||
        copy->dst.kind == MEMORY_PAGEABLE || place_is_plain(&copy->src) ||
        copy->src.kind == MEMORY_OTHER)
        return;
    if (can_read_source(call, copy))
        addresses_sent((const void *)facts->src, facts->bytes, facts->dst);
    else if (rule(ROUTE_UNREAD_SOURCE))
        process_hide_addresses();
}

static CUresult forward(struct call *call, const struct copy *copy, const struct uses *uses)
{
    bool plain = place_is_plain(&copy->dst) && place_is_plain(&copy->src);
    /* With a host end, the blocking form first waits for the stream, and is done with the host's
     * memory when it returns. */
    bool uploads =
        call->facts.kind == KIND_UPLOAD && place_is_host(&copy->src) && place_is_plain(&copy->dst);
    bool downloads = call->facts.kind == KIND_DOWNLOAD && place_is_host(&copy->dst) &&
                     place_is_plain(&copy->src);
    bool waits = is_blocking(call) && (uploads || downloads);
    bool is_legacy = call->stream && call->stream->kind == STREAM_LEGACY;
    struct submission submission = {.uses = uses, .barrier = true};
    if (!plain && !waits && rule(LISTED_COPIES))
        submission.work.doubt = REASON_UNLISTED;
    /* An asynchronous copy with a pageable end may hold the host too, and programs rely on it. */
    submission.covers = copy->dst.kind == MEMORY_PAGEABLE || copy->src.kind == MEMORY_PAGEABLE ||
                        (!plain && !call->facts.async);
    submission.behind = (copy->dst.kind == MEMORY_PAGEABLE && place_is_plain(&copy->src)) ||
                        (copy->src.kind == MEMORY_PAGEABLE && place_is_plain(&copy->dst));
    /* The driver hands a download to pageable memory over on the calling thread, unless the device
     * can write there. */
    submission.ends = downloads && copy->dst.kind == MEMORY_PAGEABLE &&
                      !process.device_reads_host && !process.bypassed;
    if (!waits)
        return submit_forward(call, &submission);

    call_announce(call);
    if (!is_legacy && rule(QUERIES_PAY))
        debt_pay(call);
    submit_before(call, &submission);
    struct wait wait = wait_before(call);
    CUresult result = call_forward(call);
    if (result != CUDA_SUCCESS)
        return result;
    wait_after(call, &wait);
    if (!is_legacy || uploads)
        submit_after(call, &submission); /* an upload may still be on its way */
    return result;
}

/* An "asynchronous" download to pageable memory holds the host until it is done. Making the
 * blocking call turns that into a promise, so the synchronise that follows has nothing to wait for.
 */
static void make_blocking(struct call *call, const struct copy *copy)
{
    if (call->facts.kind != KIND_DOWNLOAD || !copy->is_line || !call->stream ||
        call->stream->kind != STREAM_LEGACY || copy->dst.kind != MEMORY_PAGEABLE ||
        !place_is_plain(&copy->src) || process.device_reads_host ||
        state_permits(call, OPTION_IDLE_WAITS))
        return;
    call->target = (void *)driver.download_blocking;
    call->made_blocking = true;
}

static enum reason attempt(struct call *call, const struct copy *copy, struct uses *uses,
                           CUresult *result)
{
    if (!is_blocking(call) || !copy->is_line || !call->stream)
        return REASON_NONE;
    if (call->facts.kind == KIND_DOWNLOAD)
        return readback_attempt(call, copy, result);
    if (call->facts.kind != KIND_UPLOAD)
        return REASON_NONE;
    if (call->facts.bytes > option(OPTION_COPY_MAX))
        return constant_attempt(call, copy, result);
    return upload_attempt(call, copy, uses, result);
}

CUresult rewrite_copy(struct call *call, const struct copy *copy)
{
    struct facts *facts = &call->facts;
    facts->dst_memory = copy->dst.kind;
    facts->src_memory = copy->src.kind;
    if (place_refuses(&copy->dst, facts->dst, copy->dst_extent) ||
        place_refuses(&copy->src, facts->src, copy->src_extent))
        return CUDA_ERROR_INVALID_VALUE;

    struct uses uses;
    uses_start(&uses, USER_COPY);
    uses_add_bytes(&uses, &copy->dst, facts->dst, copy->dst_extent);
    uses_add_bytes(&uses, &copy->src, facts->src, copy->src_extent);
    call_set_uses(call, &uses);

    if (facts->async)
        make_blocking(call, copy);
    /* CUDA orders a copy of another device's memory with that device's work too. */
    bool crosses = is_foreign(call, &copy->dst) || is_foreign(call, &copy->src);
    if (crosses)
        submit_settle(call);
    CUresult result = CUDA_SUCCESS;
    facts->reason = attempt(call, copy, &uses, &result);
    if (facts->reason != REASON_REWRITTEN)
        result = forward(call, copy, &uses);
    if (result != CUDA_SUCCESS)
        return result;
    if (crosses)
        submit_crossed();
    note_addresses(call, copy);
    if (calls_recorded && facts->kind == KIND_UPLOAD && copy->is_line && !facts->async &&
        place_is_host(&copy->src) && !copy->src.unreadable && !facts->constant)
        facts->constant = (uint32_t)constant_element((const void *)facts->src, facts->bytes);
    return result;
}
