#include "rewrite/rewrites.h"

#include "base/rules.h"
#include "order/flush.h"
#include "order/hold.h"
#include "rewrite/engine.h"
#include "rewrite/held.h"
#include "rewrite/rewrite.h"
#include "track/imports.h"
#include "track/process.h"

#include <stdlib.h>

_Static_assert((int)REWRITE_COUNT <= (int)REWRITE_ROWS_MAX, "a context has room for their state");

static const struct rewrite rows[] = {
#define ON(operation) (1U << OPERATION_##operation)
#define REWRITE(name, its_calls, its_switch, ...) \
    {.screen = name##_screen,                     \
     .attempt = name##_attempt,                   \
     .calls = (its_calls),                        \
     .enabled_by = OPTION_##its_switch,           \
     .preconditions = __VA_ARGS__},
#include "rewrite/rewrites.def"
#undef REWRITE
};

enum reason rewrite_unmet(const struct call *call, unsigned needs)
{
    if ((needs & NOT_EXCLUDED) && call->excluded)
        return REASON_EXCLUDED;
    if ((needs & OWN_CONTEXT) && (!call->context || call->context != call->current))
        return REASON_THREADS;
    if ((needs & OWN_CONTEXT) && call->context->faulted)
        return REASON_FAILED;
    if ((needs & NO_CAPTURE) && process.captures && rule(NO_CAPTURE))
        return REASON_CAPTURE;
    bool minds_sharing = (needs & NOT_SHARED) || (needs && !option(OPTION_BESIDE_SHARING));
    if (minds_sharing && process_has(PROCESS_SHARED) && rule(SHARED_MEMORY))
        return REASON_SHARED;
    if ((needs & ALL_CALLS_SEEN) && !imports_are_hooked()) {
        process_explain_bypass();
        return REASON_BYPASS;
    }
    /* Only a synchronise gives a pool's spare memory back, and ends stream-ordered frees. */
    if ((needs & NO_POOLS) && process_has(PROCESS_POOLS) && rule(SYNC_TRIMS_POOLS))
        return REASON_POOLS;
    if ((needs & NO_PEERS) && process_has(PROCESS_PEERS) && rule(KEPT_NO_PEERS))
        return REASON_SHARED;
    return REASON_NONE;
}

static enum reason permits(const struct call *call, const struct rewrite *row)
{
    if (!rewriting())
        return REASON_OBSERVING;
    return option(row->enabled_by) ? rewrite_unmet(call, row->preconditions) : REASON_SWITCHED_OFF;
}

static bool takes(const struct rewrite *row, const struct call *call)
{
    return row->calls >> call->operation & 1;
}

/* Returns whether that is the end of the offers. */
__attribute__((always_inline)) static inline bool offer(const struct rewrite *row,
                                                        struct call *call)
{
    enum reason reason = takes(row, call) ? row->screen(call) : REASON_UNRELATED;
    if (reason == REASON_UNRELATED)
        return false;
    if (!reason && !(reason = permits(call, row)))
        reason = row->attempt(call);
    if (row->silent && !call->served)
        return false;
    /* An earlier rewrite's reason says more than that this one had nothing to gain. */
    bool is_vague = reason == REASON_NO_GAIN || reason == REASON_TOO_LARGE;
    if (reason && (!is_vague || !call->facts.reason))
        call->facts.reason = reason;
    return call->served || reason == REASON_FAILED;
}

/* Written out, so that the compiler calls each row's functions directly. */
void rewrites_offer(struct call *call)
{
#define REWRITE(name, ...)                  \
    if (offer(&rows[REWRITE_##name], call)) \
        return;
#include "rewrite/rewrites.def"
#undef REWRITE
}

void rewrites_forwarded(struct call *call)
{
#define REWRITE(name, ...)                                                                   \
    if (rows[REWRITE_##name].forwarded && takes(&rows[REWRITE_##name], call) && rewriting()) \
        rows[REWRITE_##name].forwarded(call);
#include "rewrite/rewrites.def"
#undef REWRITE
}

bool rewrites_enabled(void)
{
    for (size_t i = 0; i < REWRITE_COUNT && rewriting(); i++)
        if (rows[i].enabled_by != OPTION_MODE && option(rows[i].enabled_by))
            return true;
    return false;
}

void rewrites_register(void)
{
    hold_register(held_submit);
    for (size_t i = 0; i < REWRITE_COUNT; i++)
        if (rows[i].flush)
            flush_register(rows[i].flush);
}

void rewrites_forked(void)
{
    for (size_t i = 0; i < REWRITE_COUNT; i++)
        if (rows[i].fork)
            rows[i].fork();
}

bool rewrites_start(struct context *context)
{
    if (!rewriting())
        return true;
    bool started = engine_start(context);
    for (size_t i = 0; i < REWRITE_COUNT && started; i++)
        started = !rows[i].start || (context->rewrites[i] = rows[i].start(context));
    return started;
}

void rewrites_close(struct context *context)
{
    for (size_t i = 0; i < REWRITE_COUNT; i++)
        if (rows[i].close && context->rewrites[i])
            rows[i].close(context->rewrites[i]);
}

void rewrites_end(struct context *context)
{
    for (size_t i = 0; i < REWRITE_COUNT; i++)
        if (context->rewrites[i])
            rows[i].end(context->rewrites[i]);
    engine_end(context);
}
