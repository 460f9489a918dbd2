/* A dependent launch could overtake a copy of the program's if a kernel of ours stood in for it, or
 * its barrier was dropped. Starting early is a permission, never a promise, so it is withheld. */
#include "order/order.h"
#include "rewrite/rewrite.h"

enum {
    ATTRIBUTES_MAX = 32
};

enum reason launch_in_order_screen(const struct call *call)
{
    bool may_overtake =
        call->launch.starts_early && (!call->context || route_has_dropped(call_route(call)) ||
                                      work_pending(call->context, NULL).ours_unfinished);
    return may_overtake ? REASON_NONE : REASON_UNRELATED;
}

enum reason launch_in_order_attempt(struct call *call)
{
    const CUlaunchConfig *config = call_pointer(call, 0);
    if (config->numAttrs > ATTRIBUTES_MAX) {
        relaxed_legacy_wait();
        return REASON_NONE;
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
    call_serve(call, order_forward(call));
    call->arguments->word[0] = (uintptr_t)config;
    return REASON_NONE;
}
