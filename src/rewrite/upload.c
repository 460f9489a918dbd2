/* A small blocking upload becomes an asynchronous one, and its wait a debt. */
#include "rewrite/upload.h"

#include "base/hot.h"
#include "base/period.h"
#include "order/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"

/* Below this the driver sends the bytes inside the command, which no fill beats. */
enum {
    FILL_FROM = 8 << 10
};

/* In a quiet process no unfinished work reaches pinned memory, so it can be read at once too. */
static enum reason check_source(const struct call *call, const struct region *source)
{
    if (!region_holds(source, call->facts.src, call->facts.bytes))
        return REASON_INVALID;
    if (source->kind == MEMORY_PAGEABLE)
        return REASON_NONE;
    return source->kind == MEMORY_PINNED && source->context && !source->unreadable ? REASON_NONE
                                                                                   : REASON_SOURCE;
}

static enum reason submit(struct call *call, const struct pending_work *pending)
{
    const struct copy *copy = &call->copy;
    const struct uses *uses = &call->uses;
    struct facts *facts = &call->facts;
    const void *source = (const void *)facts->src;
    struct write write = {
        .shape = {.dst = facts->dst, .width = facts->bytes, .height = 1, .depth = 1},
        .region = &copy->dst.region};
    if (facts->bytes >= FILL_FROM && option(OPTION_CONSTANT_UPLOADS) && !pending->non_blocking_busy)
        facts->constant = (uint32_t)period_exact(source, facts->bytes, FILL_VALUE_MAX);
    write.shape.value = source;
    write.shape.value_size = facts->constant;
    /* A memset takes its value as an argument, and less of the host's time than a copy. The driver
     * may run it as a kernel, so it needs an SM as ours do. */
    if (facts->bytes == sizeof(uint32_t) && facts->dst % sizeof(uint32_t) == 0 &&
        option(OPTION_ENGINE) == ENGINE_AUTO && !pending->non_blocking_busy)
        write.shape.value_size = sizeof(uint32_t);
    if (!write.shape.value_size || !engine_can_fill(call->context, pending, &write)) {
        write.bytes = debt_stage(source, facts->bytes);
        if (!write.bytes)
            return REASON_PERIODIC;
    }

    struct uses written;
    uses_start(&written, USER_WRITE);
    written.escaped = uses->escaped;
    written.list[written.count++] = uses->list[0];
    enum reason reason = write_routed(call, pending, &write, &written, true);
    if (reason == REASON_REWRITTEN || reason == REASON_FAILED)
        return reason;
    return write_on_debt(call, pending, &write);
}

HOT enum reason upload_screen(const struct call *call)
{
    bool is_small = call->facts.bytes <= option(OPTION_COPY_MAX);
    return is_small && call_is_blocking_line(call, KIND_UPLOAD) ? REASON_NONE : REASON_UNRELATED;
}

enum reason upload_check(const struct call *call)
{
    enum reason reason = write_check(call, &call->copy.dst.region, call->facts.bytes);
    if (reason || (reason = check_source(call, &call->copy.src.region)))
        return reason;
    return call->uses.count ? REASON_NONE : REASON_NOT_PLAIN;
}

enum reason upload_attempt(struct call *call)
{
    enum reason reason = upload_check(call);
    if (reason)
        return reason;
    write_expect_more(call);
    struct pending_work pending = work_pending(call->context, NULL);
    reason = debt_claim(call, &pending);
    if (reason)
        return reason;
    reason = submit(call, &pending);
    if (reason == REASON_REWRITTEN)
        call_serve(call, debt_commit(call));
    debt_release();
    return reason;
}
