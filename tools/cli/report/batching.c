/* What was held for graphs, and which call sites ended the runs. Neither is a finding. */
#include "report/report.h"

#include <string.h>

void batching_add(struct batching *batching, const struct record_tally *tally,
                  const struct label *label)
{
    batching->calls[label->kind] += tally->calls;
    if (tally->flags & TALLY_HELD)
        batching->held[label->kind] += tally->calls;
    if (!(tally->flags & TALLY_ENDS_RUN))
        return;
    void **slot = map_text_slot(&batching->ends_by_site,
                                pool_format("%d %s", label->kind, label->callsite->key));
    struct run_end *end = *slot;
    if (!end) {
        *LIST_ADD(batching->ends) = *slot = end = pool_zeroed(1, sizeof *end);
        *end = (struct run_end){label->callsite, label->kind, 0};
    }
    end->runs += tally->calls;
}

static int by_runs(const void *left, const void *right)
{
    const struct run_end *a = *(struct run_end *const *)left;
    const struct run_end *b = *(struct run_end *const *)right;
    int order = ORDER(b->runs, a->runs);
    if (!order)
        order = strverscmp(a->callsite->where, b->callsite->where);
    return order ? order : ORDER(a->kind, b->kind);
}

void batching_sort(struct batching *batching)
{
    LIST_SORT(batching->ends, by_runs);
}

uint64_t batching_held(const struct batching *batching)
{
    uint64_t held = 0;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        held += batching->held[kind];
    return held;
}
