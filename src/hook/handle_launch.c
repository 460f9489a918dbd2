/* Launches. What they reach decides what else may be rewritten. */
#include "base/options.h"
#include "base/rules.h"
#include "hook/entries.h"
#include "hook/launch.h"
#include "record/record.h"
#include "track/process.h"

static void decode(struct call *call, struct launch launch)
{
    struct uses *uses = &call->uses;
    call->operation = OPERATION_LAUNCH;
    call->launch = launch;
    call->facts.object = (uintptr_t)launch.function;
    call->facts.blocks = launch_blocks(&launch);
    uses_start(uses, USER_KERNEL);
    if (call->stream && (record_wants_uses(call->stream) || uses_take_turn(call->stream))) {
        uses_read_launch(uses, launch.function, launch.parameters, launch.extra);
    } else {
        uses->unreadable = true;
        if (uses_watch_host_pointers())
            uses_read_launch(NULL, launch.function, launch.parameters, launch.extra);
    }
    bool reaching = option(OPTION_MODE) < MODE_OVERLAP || uses->unreadable || uses->visible ||
                    process_has(PROCESS_HIDDEN_USES);
    call->submission = (struct submission){
        .uses = uses,
        .work = {.routine = true, .kernel = true, .reaching = reaching},
        /* The host may be polling what it writes, and so learn that a barrier has passed. */
        .covers = uses->visible && option(OPTION_MODE) == MODE_OVERLAP && rule(ROUTE_POLLED),
        .barrier = true,
    };
    if (launch.opaque)
        call->facts.effect = EFFECT_OPAQUE;
}

static void decode_launch(struct call *call)
{
    decode(call, launch_read(call->arguments->word));
}

static void decode_cooperative(struct call *call)
{
    struct launch launch = launch_read(call->arguments->word);
    launch.extra = NULL; /* it has no such argument */
    launch.is_plain = false;
    decode(call, launch);
}

static void decode_ex(struct call *call)
{
    decode(call, launch_read_ex(call->arguments->word));
}

static void track_ex(struct call *call)
{
    if (call->launch.starts_early)
        process_note(PROCESS_DEPENDENT_LAUNCHES);
}

const struct handler launch_handler = {.decode = decode_launch};
const struct handler launch_cooperative_handler = {.decode = decode_cooperative};
const struct handler launch_ex_handler = {.decode = decode_ex, .track = track_ex};
