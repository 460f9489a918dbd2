/* The handlers that serve whole classes of calls without reading their arguments. */
#include "base/rules.h"
#include "hook/handlers.h"
#include "rewrite/cache.h"
#include "rewrite/debt.h"
#include "rewrite/submit.h"
#include "track/process.h"

CUresult handle_harmless(struct call *call)
{
    return call_forward(call);
}

CUresult handle_pays(struct call *call)
{
    call_announce(call);
    if (rule(OTHER_CALLS_PAY))
        debt_pay(call);
    return call_forward(call);
}

CUresult handle_unlisted(struct call *call)
{
    return submit_unlisted(call);
}

CUresult handle_shares(struct call *call)
{
    process.shared = true;
    if (rule(KEPT_REFUSED))
        cache_release(call); /* none will be reused */
    return submit_unlisted(call);
}

CUresult handle_bypasses(struct call *call)
{
    process_bypass("the program called ", call->facts.entry);
    cache_release(call);
    return submit_unlisted(call);
}

/* Another process may record or wait on an interprocess event. */
CUresult handle_event_create(struct call *call)
{
    if (call_unsigned(call, 1) & CU_EVENT_INTERPROCESS)
        process.shared = true;
    return call_forward(call);
}

CUresult handle_unload(struct call *call)
{
    uses_forget_functions(); /* first, since another thread's load may be given their handles */
    CUresult result = handle_pays(call);
    books_note_unload();
    return result;
}
