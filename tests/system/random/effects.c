/* What steps read and write. In a program without races, that can be worked out in order. */
#include "system/random/loop.h"
#include "system/random/model.h"

enum {
    ALL_WORDS = (1 << BUFFER_WORDS) - 1
};

static struct access words_at(struct operand place, unsigned count, bool writes)
{
    return (struct access){place.buffer, ((1U << count) - 1) << place.first, writes};
}

static unsigned row_words(const struct program_step *step)
{
    unsigned words = 0;
    for (unsigned i = 0; i < step->count; i++)
        if (i % ROW_WORDS < row_width(step))
            words |= 1U << (step->dst.first + i);
    return words;
}

/* In the model, both halves of an address hold the number of the word that it points to. */
static word address_of(struct operand place)
{
    return place.buffer * BUFFER_WORDS + place.first;
}

struct operand model_target(const struct order_model *model, struct operand word_of_table)
{
    word address = model->contents[word_of_table.buffer].words[word_of_table.first];
    return (struct operand){address / BUFFER_WORDS % BUFFERS_MAX, address % BUFFER_WORDS};
}

bool model_holds_address(const struct order_model *model, struct operand slot)
{
    const struct contents *table = &model->contents[slot.buffer];
    return (table->defined >> slot.first & 3) == 3 &&
           table->words[slot.first] == table->words[slot.first + 1];
}

static bool touches_nothing(const struct program_step *step)
{
    return step->kind == STEP_CAPTURE_BEGIN || (step_types[step->kind].traits & INERT);
}

unsigned model_accesses(const struct order_model *model, const struct program_step *step,
                        struct access accesses[ACCESSES_MAX])
{
    if (touches_nothing(step))
        return 0;
    if (step->kind == STEP_GRAPH_LAUNCH)
        step = &model->graph;
    const struct step_type *type = &step_types[step->kind];
    unsigned count = 0;
    if (type->src_memory && !(type->traits & ADDRESS))
        accesses[count++] = words_at(step->src, step_words(model->program, step, step->src), false);
    if (step->kind == STEP_STORE_THROUGH || step->kind == STEP_LOAD_THROUGH)
        accesses[count++] =
            words_at(model_target(model, step->src), 1, step->kind == STEP_STORE_THROUGH);
    if (!type->dst_memory)
        return count;
    accesses[count] = words_at(step->dst, step_words(model->program, step, step->dst), true);
    if (step->kind == STEP_MEMSET_2D)
        accesses[count].words = row_words(step);
    if (step->kind == STEP_REALLOCATE)
        accesses[count].words = ALL_WORDS;
    return count + 1;
}

static word *words_of(struct order_model *model, struct operand place)
{
    return &model->contents[place.buffer].words[place.first];
}

static word new_word(struct order_model *model, const struct program_step *step, unsigned i)
{
    if (step_types[step->kind].traits & ADDRESS)
        return address_of(step->src);
    if (step_types[step->kind].traits & COPIES)
        return words_of(model, step->src)[i];
    switch (step->kind) {
    case STEP_MIX:
    case STEP_CAPTURE_BEGIN:
        return words_of(model, step->dst)[i] * 31 + words_of(model, step->src)[i] * 7 + step->value;
    case STEP_LOAD_THROUGH:
        return *words_of(model, model_target(model, step->src));
    case STEP_STORE_UNSEEN:
        return 1;
    case STEP_READ_VARIABLE:
        return words_of(model, step->src)[i];
    case STEP_MEMSET_2D:
        if (i % ROW_WORDS >= row_width(step))
            return words_of(model, step->dst)[i];
        return step->value % 256 * 0x01010101;
    case STEP_MEMSET:
    case STEP_MEMSET_ASYNC:
        return step->value % 256 * 0x01010101;
    case STEP_UPLOAD:
    case STEP_UPLOAD_ASYNC:
    case STEP_LARGE_UPLOAD:
    case STEP_LARGE_UPLOAD_ASYNC:
    case STEP_PINNED_TEMPORARY:
    case STEP_HOST_WRITE:
        return source_word(step, i);
    default:
        return step->value;
    }
}

static void mix_through_temporary(struct order_model *model, const struct program_step *step)
{
    word temporary[BUFFER_WORDS];
    word *dst = words_of(model, step->dst);
    for (unsigned i = 0; i < step->count; i++)
        temporary[i] = words_of(model, step->src)[i] * 7;
    for (unsigned i = 0; i < step->count; i++)
        dst[i] = dst[i] * 31 + temporary[i] * 7 + step->value;
}

/* Whatever held the old address is of no more use. */
static void forget_buffer(struct order_model *model, unsigned buffer)
{
    const struct program *program = model->program;
    model->contents[buffer] = (struct contents){
        .defined = starts_as_zero(program, program->buffers[buffer].memory) ? ALL_WORDS : 0};
    if (model->graph.dst.buffer == buffer || model->graph.src.buffer == buffer)
        model->graph_state = GRAPH_NONE;
    for (unsigned table = 0; table < program->buffer_count; table++)
        for (unsigned i = 0; i < BUFFER_WORDS; i++)
            if ((1U << program->buffers[table].memory & IN_TABLES) &&
                model_target(model, (struct operand){table, i}).buffer == buffer)
                model->contents[table].defined &= ~(1U << i);
}

void model_compute(struct order_model *model, struct program_step *step)
{
    const struct program_step *work = step->kind == STEP_GRAPH_LAUNCH ? &model->graph : step;
    if (touches_nothing(step))
        return;
    switch (step->kind) {
    case STEP_REALLOCATE:
        forget_buffer(model, step->dst.buffer);
        return;
    case STEP_STORE_THROUGH:
        *words_of(model, model_target(model, step->src)) = step->value;
        return;
    case STEP_TEMPORARY:
        mix_through_temporary(model, step);
        return;
    case STEP_LAUNCH_LOOP:
    case STEP_MIXED_LOOP:
        loop_effect(step, words_of(model, step->dst), words_of(model, step->src));
        return;
    case STEP_HOST_FUNCTION:
        host_function_effect(step, words_of(model, step->dst));
        return;
    case STEP_DOWNLOAD:
    case STEP_DOWNLOAD_ASYNC:
    case STEP_LARGE_DOWNLOAD:
    case STEP_LARGE_DOWNLOAD_ASYNC:
    case STEP_HOST_READ:
        step->seen = checksum(words_of(model, step->src), step->count);
        return;
    default:
        for (unsigned i = 0;
             step_types[work->kind].dst_memory && i < step_words(model->program, work, work->dst);
             i++)
            words_of(model, work->dst)[i] = new_word(model, work, i);
    }
}
