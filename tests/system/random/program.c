#include "system/random/program.h"

const struct step_type step_types[STEP_KINDS] = {
#define STEP(id, name, weight, feature, ...) {name, feature, weight, __VA_ARGS__},
#include "system/random/steps.def"
#undef STEP
};

word initial_word(unsigned buffer, unsigned index)
{
    return 1000 * (buffer + 1) + index;
}

/* Some uploads are of one repeated word. */
word source_word(const struct program_step *step, unsigned index)
{
    return step->value + (step->value % 4 ? index : 0);
}

word checksum(const volatile word *words, unsigned count)
{
    word sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum = sum * 65599 + words[i];
    return sum;
}

void host_function_effect(const struct program_step *step, volatile word *dst)
{
    for (unsigned i = 0; i < step->count; i++)
        dst[i] = dst[i] * 17 + step->value;
}

unsigned step_words(const struct program *program, const struct program_step *step,
                    struct operand place)
{
    return (memory_at(program, place) & IN_TABLES) && step->kind != STEP_PUBLISH_HALF ? 2
                                                                                      : step->count;
}

bool step_shares(const struct program_step *step)
{
    return step->kind == STEP_SHARE && step->form % 3 != 2;
}

unsigned row_width(const struct program_step *step)
{
    return 1 + step->form % (ROW_WORDS - 1);
}

unsigned event_device(const struct program *program, unsigned event)
{
    return program->features & WITH_DEVICES ? event % DEVICES_MAX : 0;
}

bool stream_blocks(unsigned stream)
{
    return stream < STREAM_NON_BLOCKING || stream >= STREAM_PER_THREAD;
}

bool starts_as_zero(const struct program *program, enum memory memory)
{
    return !program->for_gpu && (memory == MEMORY_DEVICE || memory == MEMORY_PINNED);
}

enum memory backing(enum memory memory)
{
    switch (memory) {
    case MEMORY_TABLE:
    case MEMORY_OUTBOX:
        return MEMORY_DEVICE;
    case MEMORY_PINNED_TABLE:
        return MEMORY_PINNED;
    case MEMORY_MANAGED_TABLE:
        return MEMORY_MANAGED;
    default:
        return memory;
    }
}
