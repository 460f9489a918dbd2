#include "track/process.h"

#include "base/log.h"
#include "base/options.h"
#include "base/rules.h"

#include <stdio.h>

static char bypass_cause[256];
static atomic_bool bypass_unsaid;

HOT_DATA struct process process;
THREAD_LOCAL struct thread self;
HOT_DATA struct spin track_spin;

void process_note_many_contexts(void)
{
    process_note(PROCESS_MANY_CONTEXTS);
    process_invalidate_handles();
}

bool process_has_stopped(void)
{
    return option(OPTION_BESIDE_SHARING) ? process_has(PROCESS_BYPASSED) : process_keeps_order();
}

bool process_keeps_order(void)
{
    return process_has(PROCESS_BYPASSED) || (process_has(PROCESS_SHARED) && rule(SHARED_MEMORY));
}

void process_hide_addresses(void)
{
    process_note(PROCESS_HIDDEN_USES);
    if (process_has(PROCESS_DEVICE_READS_HOST))
        process_note(PROCESS_HOST_POINTERS);
}

void process_bypass(const char *cause, const char *detail)
{
    if (!rule(BYPASS_WAITS) ||
        (atomic_fetch_or(&process.flags, PROCESS_BYPASSED) & PROCESS_BYPASSED))
        return;
    snprintf(bypass_cause, sizeof bypass_cause, "%s%s", cause, detail);
    bypass_unsaid = true;
}

/* Not at once: the process may never use CUDA, and the options may not have been read. */
void process_explain_bypass(void)
{
    if (bypass_unsaid && atomic_exchange(&bypass_unsaid, false) && option(OPTION_LOG) != LOG_QUIET)
        log_line("keeping every wait: %s", bypass_cause);
}
