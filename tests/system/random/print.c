#include "system/random/loop.h"

#include <inttypes.h>

static void print_stream(unsigned stream, FILE *file)
{
    if (stream == STREAM_LEGACY)
        fputs(" legacy", file);
    else if (stream == STREAM_PER_THREAD)
        fputs(" per_thread", file);
    else
        fprintf(file, " %sblocking%u", stream_blocks(stream) ? "" : "non_", stream);
}

static void print_place(const struct program *program, const struct program_step *step,
                        const char *role, struct operand place, FILE *file)
{
    static const char *const names[] = {"device", "pool",       "symbol",       "heap",
                                        "pinned", "registered", "managed",      "pageable",
                                        "table",  "outbox",     "pinned_table", "managed_table"};
    const struct buffer_spec *buffer = &program->buffers[place.buffer];
    fprintf(file, " %s=%s%u[%u:%u]", role, buffer->pitched ? "pitched" : names[buffer->memory],
            place.buffer, place.first, place.first + step_words(program, step, place));
}

static void print_step(const struct program *program, const struct program_step *step, FILE *file)
{
    const struct step_type *type = &step_types[step->kind];
    if (program->features & WITH_THREADS)
        fprintf(file, " thread %u:", step->thread);
    if (program->features & WITH_DEVICES)
        fprintf(file, " device %u:", step->device);
    fprintf(file, " %s", type->name);
    if (type->traits & IN_STREAM)
        print_stream(step->stream, file);
    if (type->traits & ON_EVENT)
        fprintf(file, " event%u", step->event);
    if (type->dst_memory)
        print_place(program, step, "dst", step->dst, file);
    if (type->src_memory)
        print_place(program, step, "src", step->src, file);
    if (type->dst_memory || type->src_memory || (type->traits & FREES))
        fprintf(file, " value=%u form=%u", step->value, step->form);
    if (type->traits & LOOP)
        fprintf(file, " calls=%u", loop_length(step));
    fputc('\n', file);
}

void program_print(const struct program *program, FILE *file)
{
    static const char *const contracts[] = {"safe", "overlap", "force"};
    fprintf(file, "program %" PRIu64 ", correct up to %s mode%s:\n", program->seed,
            contracts[program->contract],
            program->features & WITH_REPLICAS ? ", on several threads at once" : "");
    for (unsigned i = 0; i < program->step_count; i++) {
        fprintf(file, "%4u ", i);
        print_step(program, &program->steps[i], file);
    }
}
