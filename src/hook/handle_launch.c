#include "hook/handlers.h"
#include "hook/launch.h"
#include "rewrite/route.h"
#include "rewrite/state.h"
#include "track/process.h"
#include "track/work.h"

enum {
    ATTRIBUTES_MAX = 32
};

CUresult handle_launch(struct call *call)
{
    struct launch launch = launch_read(call->arguments->word);
    return rewrite_launch(call, &launch);
}

CUresult handle_launch_cooperative(struct call *call)
{
    struct launch launch = launch_read(call->arguments->word);
    launch.extra = NULL; /* it has no such argument */
    return rewrite_launch(call, &launch);
}

/* A dependent launch could overtake a copy of the program's only if a kernel of ours stood in for
 * it, or its barrier was dropped. Starting early is a permission, never a promise, so it can be
 * withheld. */
static CUresult launch_in_order(struct call *call, const CUlaunchConfig *config,
                                const struct launch *launch)
{
    if (config->numAttrs > ATTRIBUTES_MAX) {
        relaxed_legacy_wait();
        return rewrite_launch(call, launch);
    }
    CUlaunchAttribute attributes[ATTRIBUTES_MAX];
    for (unsigned i = 0; i < config->numAttrs; i++) {
        attributes[i] = config->attrs[i];
        if (attributes[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            attributes[i].value.programmaticStreamSerializationAllowed = 0;
    }
    CUlaunchConfig changed = *config;
    changed.attrs = attributes;
    call->arguments->word[0] = (uintptr_t)&changed;
    CUresult result = rewrite_launch(call, launch);
    call->arguments->word[0] = (uintptr_t)config;
    return result;
}

CUresult handle_launch_ex(struct call *call)
{
    struct launch launch = launch_read_ex(call->arguments->word);
    if (launch.starts_early)
        process.dependent_launch = true;
    bool may_overtake = !process.dependent_launch || !call->context ||
                        route_has_dropped(call_route(call)) ||
                        work_outlook(call->context, NULL).ours_unfinished;
    if (launch.starts_early && may_overtake)
        return launch_in_order(call, call_pointer(call, 0), &launch);
    call->repeat.starts_early = !may_overtake;
    return rewrite_launch(call, &launch);
}
