#include "report/html_timeline.h"

#include "report/json.h"
#include "report/phrases.h"

#include <inttypes.h>

enum {
    PROCESSES_SHOWN = 16,
    ROWS_MAX = 256,
    MARKS_MAX = 200000,
};

struct timeline_mark {
    uint64_t start, end, calls;
    uint64_t longest; /* of the calls merged into it, which gives the label */
    size_t label;
};

struct timeline_row {
    const char *name;

    uint64_t key;
    uint64_t resolution; /* short calls that start within this of a mark join it */
    LIST(struct timeline_mark) marks;
    size_t room; /* kept by hand, since merging shortens the list */
};

struct timeline {
    LIST(struct timeline_row *) rows;
    LIST(const struct label *) labels;
    size_t marks;
    bool merged, cut;

    const struct recorded_process *process;
    size_t process_index;
    size_t *label_numbers; /* by tally, from 1 */
    struct map rows_by_key;
};

static size_t label_number(struct timeline *timeline, uint32_t tally)
{
    size_t *number = &timeline->label_numbers[tally - 1];
    if (!*number) {
        *LIST_ADD(timeline->labels) = &timeline->process->labels[tally - 1];
        *number = timeline->labels.count;
    }
    return *number - 1;
}

static struct timeline_row *row_of(struct timeline *timeline, bool stream, uint32_t id)
{
    uint64_t key = (uint64_t)timeline->process_index << 33 | (uint64_t)stream << 32 | id;
    void **slot = map_slot(&timeline->rows_by_key, &key, sizeof key);
    if (*slot || timeline->rows.count == ROWS_MAX) {
        timeline->cut |= !*slot;
        return *slot;
    }
    struct timeline_row *row = *slot = pool_zeroed(1, sizeof *row);
    row->name = pool_format("%s, %s", timeline->process->name,
                            stream ? phrase_stream(id) : pool_format("thread %u", id));
    row->key = key;
    *LIST_ADD(timeline->rows) = row;
    return row;
}

static bool absorb(const struct timeline_row *row, struct timeline_mark *into,
                   const struct timeline_mark *mark)
{
    if (mark->start < into->start || mark->end - into->start >= row->resolution)
        return false;
    into->end = mark->end > into->end ? mark->end : into->end;
    into->calls += mark->calls;
    if (mark->longest > into->longest) {
        into->longest = mark->longest;
        into->label = mark->label;
    }
    return true;
}

/* Doubles the resolution of every crowded row until half of the room is free again. */
static void coarsen(struct timeline *timeline)
{
    timeline->merged = true;
    for (unsigned round = 0; round < 48 && timeline->marks > MARKS_MAX / 2; round++) {
        for (size_t i = 0; i < timeline->rows.count; i++) {
            struct timeline_row *row = timeline->rows.items[i];
            if (row->marks.count < MARKS_MAX / 4 / timeline->rows.count)
                continue;
            row->resolution = row->resolution >> 60 ? row->resolution : 2 * row->resolution + 1000;
            size_t kept = 1;
            for (size_t k = 1; k < row->marks.count; k++)
                if (!absorb(row, &row->marks.items[kept - 1], &row->marks.items[k]))
                    row->marks.items[kept++] = row->marks.items[k];
            timeline->marks -= row->marks.count - kept;
            row->marks.count = kept;
        }
    }
}

static void add_mark(struct timeline *timeline, struct timeline_row *row,
                     const struct timeline_mark *mark)
{
    if (!row || (row->marks.count && absorb(row, &row->marks.items[row->marks.count - 1], mark)))
        return;
    if (timeline->marks >= MARKS_MAX) { /* only events that are out of order resist merging */
        timeline->cut = true;
        return;
    }
    if (row->marks.count == row->room) {
        struct timeline_mark *marks = pool_zeroed(row->room = 2 * row->room + 16, sizeof *marks);
        for (size_t i = 0; i < row->marks.count; i++)
            marks[i] = row->marks.items[i];
        row->marks.items = marks;
    }
    row->marks.items[row->marks.count++] = *mark;
    if (++timeline->marks == MARKS_MAX)
        coarsen(timeline);
}

static void add_event(void *state, const struct record_event *event)
{
    struct timeline *timeline = state;
    struct timeline_mark mark = {event->start, event->start + event->duration, event->calls,
                                 event->duration, label_number(timeline, event->tally)};
    add_mark(timeline, row_of(timeline, false, event->thread), &mark);
    if (timeline->process->labels[event->tally - 1].in_stream)
        add_mark(timeline, row_of(timeline, true, event->stream), &mark);
}

static const char *style_of(const struct label *label)
{
    if (label->rewritten)
        return "rewritten";
    if (label->waits)
        return "wait";
    if (label->site && label->site->findings[FINDING_BARRIER].calls)
        return "barrier";
    return label->kind == KIND_LAUNCH ? "launch" : "other";
}

/* Four numbers a mark: the time since the one before, its length, its label and its calls. */
static void write_row(FILE *out, const struct timeline_row *row)
{
    fprintf(out, "{\"name\":%s,\"marks\":[", json_quoted(row->name));
    uint64_t previous = 0;
    for (size_t i = 0; i < row->marks.count; i++) {
        const struct timeline_mark *mark = &row->marks.items[i];
        fprintf(out, "%s%" PRId64 ",%" PRIu64 ",%zu,%" PRIu64, i ? "," : "",
                (int64_t)(mark->start - previous), mark->end - mark->start, mark->label,
                mark->calls);
        previous = mark->start;
    }
    fputs("]}\n", out);
}

static int by_key(const void *a, const void *b)
{
    return ORDER((*(struct timeline_row *const *)a)->key, (*(struct timeline_row *const *)b)->key);
}

void html_timeline_write(FILE *out, const struct report *report)
{
    struct timeline timeline = {.cut = report->processes.count > PROCESSES_SHOWN};
    for (size_t i = 0; i < report->processes.count && i < PROCESSES_SHOWN; i++) {
        timeline.process = report->processes.items[i];
        timeline.process_index = i;
        timeline.label_numbers =
            pool_zeroed(timeline.process->record.tallies.count, sizeof(size_t));
        inputs_visit_events(timeline.process, add_event, &timeline);
    }
    LIST_SORT(timeline.rows, by_key);
    fprintf(out, "{\"merged\":%d,\"cut\":%d,\"labels\":[", timeline.merged, timeline.cut);
    for (size_t i = 0; i < timeline.labels.count; i++) {
        const struct label *label = timeline.labels.items[i];
        fprintf(out, "%s{\"text\":%s,\"style\":\"%s\",\"site\":%zu}\n", i ? "," : "",
                json_quoted(phrase_call(label->callsite)), style_of(label),
                label->site ? label->site->rank : 0);
    }
    fputs("],\"rows\":[", out);
    for (size_t i = 0; i < timeline.rows.count; i++) {
        fputs(i ? "," : "", out);
        write_row(out, timeline.rows.items[i]);
    }
    fputs("]}", out);
}
