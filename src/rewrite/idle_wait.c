/* A synchronise with nothing to wait for returns at once. */
#include "rewrite/rewrite.h"

enum reason idle_wait_screen(const struct call *call)
{
    return call->facts.needless ? REASON_NONE : REASON_UNRELATED;
}

enum reason idle_wait_attempt(struct call *call)
{
    return rewrite_done(call, CUDA_SUCCESS);
}
