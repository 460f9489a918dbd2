#include "system/random/tally.h"

#include "system/random/worker.h"

#include <stdlib.h>
#include <string.h>

#define ANY UINT64_MAX
#define PREFIX "asyncfill: "
#define SUBMITTED PREFIX "batch: "
#define HELD ", held"

const struct part_type part_types[PARTS] = {
#define PART(id, its_label, its_entry, its_least, ...) \
    {.label = (its_label), .entry = (its_entry), .least = (its_least), .most = __VA_ARGS__},
#include "system/random/parts.def"
#undef PART
};

static const char *find(const char *start, const char *end, const char *text)
{
    return memmem(start, (size_t)(end - start), text, strlen(text));
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* asyncfill: cuMemFree_v2: 512 bytes, 3.1 us: rewritten */
static bool line_shows(const struct part_type *type, const char *line, const char *end)
{
    if (!starts_with(line, PREFIX) || !starts_with(line + strlen(PREFIX), type->entry) ||
        !find(line, end, ": rewritten") || (type->is_held && !find(line, end, HELD)))
        return false;
    uint64_t bytes = strtoull(find(line + strlen(PREFIX), end, ":") + 1, NULL, 10);
    return bytes >= type->least && bytes <= type->most;
}

static bool steps_show(const struct part_type *type, const char *line, const char *end)
{
    bool counts = !type->after;
    for (const char *next; (next = find(line, end, "\n")); line = next + 1) {
        if (counts && line_shows(type, line, next))
            return true;
        counts = (counts && !type->at_once) || (type->after && starts_with(line, type->after));
    }
    return false;
}

static uint64_t number_after(const char *line, const char *end, const char *text)
{
    const char *found = find(line, end, text);
    return found ? strtoull(found + strlen(text), NULL, 10) : 0;
}

/* asyncfill: batch: 9 nodes, 8 in graphs: pauses */
static struct held_counts count_held(const char *line, const char *end)
{
    struct held_counts counts = {.launches = number_after(line, end, MARK_LAUNCHES)};
    uint64_t held = number_after(line, end, PREFIX "batched ");
    for (const char *next; (next = find(line, end, "\n")); line = next + 1) {
        if (starts_with(line, SUBMITTED)) {
            counts.nodes += number_after(line, next, SUBMITTED);
            counts.nodes_in_graphs += number_after(line, next, "nodes, ");
        } else if (starts_with(line, PREFIX "cuMemset") || starts_with(line, PREFIX "cuMemcpy")) {
            counts.writes++;
            counts.writes_held += find(line, next, HELD) != NULL;
        }
    }
    counts.launches_held = held ? held - counts.writes_held : 0; /* a failure has no summary */
    return counts;
}

struct batch_counts tally_log(const char *log)
{
    struct batch_counts tally = {.had_one_core = strstr(log, "only one core"),
                                 .calls = count_held(log, log + strlen(log))};
    for (const char *end; (log = strstr(log, STEPS_BEGIN)) && (end = strstr(log, STEPS_END));
         log = end) {
        bool routed = find(log, end, "barrier dropped");
        tally.programs++;
        tally.rewritten += routed || find(log, end, ": rewritten");
        tally.routed += routed;
        struct held_counts own = count_held(log, end);
        tally.held += own.nodes != 0;
        tally.graphed += own.nodes_in_graphs != 0;
        for (enum part part = 0; part < PARTS; part++)
            tally.parts[part] += steps_show(&part_types[part], log, end);
    }
    return tally;
}

void tally_add(struct batch_counts *sum, const struct batch_counts *more)
{
    sum->programs += more->programs;
    sum->rewritten += more->rewritten;
    sum->routed += more->routed;
    sum->held += more->held;
    sum->graphed += more->graphed;
    sum->calls.launches += more->calls.launches;
    sum->calls.launches_held += more->calls.launches_held;
    sum->calls.writes += more->calls.writes;
    sum->calls.writes_held += more->calls.writes_held;
    sum->calls.nodes += more->calls.nodes;
    sum->calls.nodes_in_graphs += more->calls.nodes_in_graphs;
    for (enum part part = 0; part < PARTS; part++)
        sum->parts[part] += more->parts[part];
    sum->had_one_core |= more->had_one_core;
}
