/* The Trace Event JSON that Perfetto opens. Events are streamed, since there may be millions. */
#include "report/json.h"
#include "report/phrases.h"

#include <inttypes.h>
#include <string.h>

/* Streams are shown as threads, with IDs above any that Linux gives. */
enum {
    STREAM_TRACKS = 1 << 23,
    NUMBERS_ROOM = 256,
};

struct writer {
    FILE *out;
    const struct recorded_process *process;
    size_t pid;
    uint64_t origin;     /* of the process's clock, in the trace's */
    const char **labels; /* by tally, made when first needed */
    struct map tracks;
    uint32_t stream_count;
};

static void write_name(const struct writer *writer, const char *what, uint32_t track,
                       const char *name)
{
    fprintf(writer->out,
            ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%zu,\"tid\":%u,\"args\":{\"name\":%s}}",
            what, writer->pid, track, json_quoted(name));
}

static uint32_t stream_track(struct writer *writer, uint32_t stream)
{
    void **slot = map_slot(&writer->tracks, &stream, sizeof stream);
    if (!*slot) {
        uint32_t track = STREAM_TRACKS + writer->stream_count++;
        *slot = pool_copy(&track, sizeof track);
        write_name(writer, "thread", track, phrase_stream(stream));
    }
    return *(uint32_t *)*slot;
}

static const char *label_of(struct writer *writer, uint32_t tally)
{
    const struct label *label = &writer->process->labels[tally - 1];
    const char **text = &writer->labels[tally - 1];
    if (!*text)
        *text = pool_format(",\n{\"name\":%s,\"cat\":\"%s\",\"pid\":%zu,\"tid\":",
                            json_quoted(phrase_call(label->callsite)),
                            label->waits       ? "wait"
                            : label->rewritten ? "rewritten"
                                               : analysis_kind_key(label->kind),
                            writer->pid);
    return *text;
}

/* printf would take most of the time. */
static char *put_number(char *out, uint64_t number, size_t least_digits)
{
    char digits[24];
    size_t at = sizeof digits;
    for (; number || sizeof digits - at < least_digits; number /= 10)
        digits[--at] = (char)('0' + number % 10);
    return mempcpy(out, digits + at, sizeof digits - at);
}

static char *put_microseconds(char *out, const char *key, uint64_t nanoseconds)
{
    out = put_number(stpcpy(out, key), nanoseconds / 1000, 1);
    return put_number(stpcpy(out, "."), nanoseconds % 1000, 3);
}

static void write_on_track(struct writer *writer, const struct record_event *event, uint32_t track,
                           bool instant)
{
    char text[NUMBERS_ROOM];
    char *end =
        put_microseconds(put_number(text, track, 1), ",\"ts\":", writer->origin + event->start);
    end = instant ? stpcpy(end, ",\"ph\":\"i\"")
                  : put_microseconds(end, ",\"ph\":\"X\",\"dur\":", event->duration);
    if (event->calls > 1)
        end = stpcpy(put_number(stpcpy(end, ",\"args\":{\"calls\":"), event->calls, 1), "}");
    *end++ = '}';
    fputs_unlocked(label_of(writer, event->tally), writer->out);
    fwrite_unlocked(text, 1, (size_t)(end - text), writer->out);
}

static void write_event(void *state, const struct record_event *event)
{
    struct writer *writer = state;
    write_on_track(writer, event, event->thread, false);
    if (writer->process->labels[event->tally - 1].in_stream)
        write_on_track(writer, event, stream_track(writer, event->stream), true);
}

static void write_open_calls(const struct writer *writer, const struct report *report)
{
    for (size_t i = 0; i < report->open_calls.count; i++) {
        const struct open_call *call = &report->open_calls.items[i];
        uint64_t since = call->since ? call->since : call->process->elapsed;
        if (call->process == writer->process)
            fprintf(
                writer->out,
                ",\n{\"name\":%s,\"cat\":\"wait\",\"pid\":%zu,\"tid\":%u,\"ts\":%.3f,\"ph\":\"B\"}",
                json_quoted(phrase_call(call->callsite)), writer->pid, call->thread,
                (double)(writer->origin + since) / 1e3);
    }
}

void trace_write(FILE *out, const struct report *report)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < report->processes.count; i++)
        if (report->processes.items[i]->record.header.wall_start < earliest)
            earliest = report->processes.items[i]->record.header.wall_start;
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"name\":\"process_sort_index\",\"pid\":1,\"args\":{\"sort_index\":0}}",
          out);
    for (size_t i = 0; i < report->processes.count; i++) {
        const struct recorded_process *process = report->processes.items[i];
        struct writer writer = {
            .out = out,
            .process = process,
            .pid = i + 1, /* real IDs repeat from one host to the next */
            .origin = process->record.header.wall_start - earliest,
            .labels = pool_zeroed(process->record.tallies.count, sizeof(const char *)),
        };
        bool partial = report->partial || !(process->record.header.flags & HEADER_FINISHED);
        write_name(
            &writer, "process", 0,
            pool_format("%s on %s%s", process->name, process->host, partial ? " (partial)" : ""));
        inputs_visit_events(process, write_event, &writer);
        write_open_calls(&writer, report);
    }
    fputs("\n]}\n", out);
}
