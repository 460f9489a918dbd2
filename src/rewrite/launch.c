/* Launches are never rewritten, but what they reach decides what else may be. */
#include "base/rules.h"
#include "record/recorder.h"
#include "rewrite/advice.h"
#include "rewrite/rewrite.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "track/process.h"

/* Reading parameters costs a few percent of a launch. A program that has launched this many
 * kernels without a write that could gain from it is not read until it makes one. */
enum {
    READ_LAUNCHES = 1024
};
static atomic_int reads_left = READ_LAUNCHES;

void launch_expect_writes(void)
{
    atomic_store_explicit(&reads_left, READ_LAUNCHES, memory_order_relaxed);
}

static bool is_worth_reading(const struct stream *stream)
{
    if (stream && stream->kind == STREAM_NON_BLOCKING && calls_recorded && recorder_wants_uses())
        return true;
    if (option(OPTION_MODE) < MODE_OVERLAP || !stream || (stream->lane < 0 && !books_visible()))
        return false;
    int left = atomic_load_explicit(&reads_left, memory_order_relaxed);
    if (left > 0)
        atomic_store_explicit(&reads_left, left - 1, memory_order_relaxed);
    return left > 0;
}

CUresult rewrite_launch(struct call *call, const struct launch *launch)
{
    call->facts.object = (uintptr_t)launch->function;
    call->facts.blocks = launch->blocks;
    struct uses uses;
    uses_start(&uses, USER_KERNEL);
    bool read = is_worth_reading(call->stream);
    if (read) {
        uses_read_launch(&uses, launch->function, launch->parameters, launch->extra);
    } else {
        uses.unreadable = true;
        if (process.device_reads_host && !process.host_pointers && rewriting())
            uses_read_launch(NULL, launch->function, launch->parameters, launch->extra);
    }
    call_set_uses(call, &uses);
    if (launch->unlisted)
        return submit_unlisted(call);

    bool reaching = option(OPTION_MODE) < MODE_OVERLAP || uses.unreadable || uses.visible ||
                    process.hidden_uses;
    /* The host may be polling what it writes, and so learn that a barrier has passed. */
    struct submission submission = {.uses = &uses,
                                    .covers = uses.visible && option(OPTION_MODE) == MODE_OVERLAP &&
                                              rule(ROUTE_POLLED),
                                    .work = {.routine = true, .kernel = true, .reaching = reaching},
                                    .barrier = true};
    CUresult result = submit_forward(call, &submission);
    if (!call->stream || call->stream->kind == STREAM_UNKNOWN)
        return result;
    mailbox_note_launch(&call->context->rewrites->mailbox);
    bool advises = result == CUDA_SUCCESS && advice_wants_launches();
    if (advises)
        advice_note_launch(call, launch);
    bool may_race = calls_recorded && call->stream->kind == STREAM_NON_BLOCKING;
    call->repeat.times = !read && !advises && !may_race && !route_has_dropped(call_route(call));
    call->repeat.stream = launch->stream;
    return result;
}
