#include "system/random/generate.h"

#include "system/random/model.h"

#include <string.h>

enum {
    WIDE_BUFFERS = 2,
    STEPS_MIN = 16,
    TRIES_MAX = 200,
    TRIES_FOR_SENSITIVE = 16
};

static void add_buffer(struct program *program, uint64_t *random, enum memory memory)
{
    static const unsigned sizes[] = {BUFFER_WORDS * sizeof(word), 512, 4096};
    if (program->buffer_count == BUFFERS_MAX)
        return;
    bool movable = memory == MEMORY_DEVICE && (program->features & WITH_DEVICES);
    struct buffer_spec *buffer = &program->buffers[program->buffer_count++];
    buffer->memory = memory;
    buffer->device = movable ? program->buffer_count % DEVICES_MAX : 0;
    buffer->bytes = sizes[memory == MEMORY_DEVICE ? below(random, 3) : 0];
    if ((program->features & WITH_LARGE_COPIES) &&
        (memory == MEMORY_POOL || program->buffer_count <= WIDE_BUFFERS))
        buffer->bytes = WIDE_BYTES;
    buffer->pitched = memory == MEMORY_DEVICE && buffer->bytes > sizes[0] && below(random, 4) == 0;
}

static void choose_buffers(struct program *program, uint64_t *random)
{
    static const enum memory visible[] = {MEMORY_PINNED, MEMORY_PINNED, MEMORY_REGISTERED,
                                          MEMORY_MANAGED};
    for (unsigned i = 2 + below(random, 4); i > 0; i--)
        add_buffer(program, random, MEMORY_DEVICE);
    if (program->features & BY_ANY_WAY)
        add_buffer(program, random, MEMORY_TABLE);
    if (program->features & BY_STAGING) {
        bool pinned = !(program->features & BY_HOST) || below(random, 3) == 0;
        add_buffer(program, random, pinned ? MEMORY_PINNED_TABLE : MEMORY_MANAGED_TABLE);
    }
    if (program->features & BY_DOWNLOAD)
        add_buffer(program, random, MEMORY_OUTBOX);
    for (unsigned i = 0; i < 2 && (program->features & WITH_HEAP); i++)
        add_buffer(program, random, MEMORY_HEAP);
    if (program->features & WITH_SYMBOL)
        add_buffer(program, random, MEMORY_SYMBOL);
    if (program->features & (WITH_HOST_WORK | WITH_HMM))
        add_buffer(program, random, MEMORY_PAGEABLE);
    for (unsigned i = 0; i < 2 && (program->features & WITH_HOST_COPIES); i++)
        add_buffer(program, random, MEMORY_PAGEABLE);
    if (program->features & WITH_POOL)
        add_buffer(program, random, MEMORY_POOL);
    for (unsigned i = 1 + below(random, 2); i > 0 && (program->features & WITH_VISIBLE); i--)
        add_buffer(program, random, visible[below(random, 4)]);
}

struct generator {
    uint64_t random;
    struct program *program;
    struct order_model model;
    unsigned weights[STEP_KINDS];
    unsigned total_weight;
    unsigned thread, device; /* each stays the same for a few steps */
    unsigned stream;         /* and so does this, for most steps WITH_RUNS */
};

/* Programs differ in their habits: each favours some steps and does without others. */
static void choose_weights(struct generator *generator)
{
    for (unsigned kind = 0; kind < STEP_KINDS; kind++) {
        const struct step_type *type = &step_types[kind];
        bool essential = kind == STEP_MIX || kind == STEP_UPLOAD || type->feature;
        if (type->feature && !(type->feature & generator->program->features))
            continue;
        generator->weights[kind] = type->weight * (essential + below(&generator->random, 3));
        /* Only a wait can show that something has been put behind a gate. */
        if ((kind == STEP_SYNC_STREAM || kind == STEP_QUERY_STREAM) &&
            (generator->program->features & WITH_GATES))
            generator->weights[kind] += 2 * type->weight;
        generator->total_weight += generator->weights[kind];
    }
}

static enum step_kind choose_kind(struct generator *generator)
{
    unsigned kind = 0;
    for (unsigned left = below(&generator->random, generator->total_weight);
         left >= generator->weights[kind]; kind++)
        left -= generator->weights[kind];
    return kind;
}

static unsigned any_stream(struct generator *generator)
{
    feature_set features = generator->program->features;
    unsigned stream = below(&generator->random, STREAM_COUNT);
    if (stream == STREAM_PER_THREAD && !(features & WITH_PER_THREAD))
        stream = STREAM_BLOCKING;
    if (!stream_blocks(stream) && !(features & WITH_NON_BLOCKING))
        stream -= STREAM_NON_BLOCKING - STREAM_BLOCKING;
    return stream_blocks(stream) && !(features & WITH_STREAMS) ? STREAM_LEGACY : stream;
}

static unsigned choose_stream(struct generator *generator)
{
    bool stays = (generator->program->features & WITH_RUNS) && below(&generator->random, 8);
    return stays ? generator->stream : any_stream(generator);
}

/* Ranges mostly start at multiples of their length, so that they often meet. */
static struct operand choose_place(struct generator *generator, unsigned allowed, unsigned count)
{
    const struct program *program = generator->program;
    struct operand place = {below(&generator->random, program->buffer_count), 0};
    for (unsigned i = 0; i < program->buffer_count && !(memory_at(program, place) & allowed); i++)
        place.buffer = (place.buffer + 1) % program->buffer_count;
    if (memory_at(program, place) & IN_TABLES)
        place.first = 2 * below(&generator->random, 2);
    else if (below(&generator->random, 4))
        place.first = count * below(&generator->random, count == 1 ? 2 : BUFFER_WORDS / count);
    else
        place.first = below(&generator->random, BUFFER_WORDS - count + 1);
    return place;
}

/* Starts an address with either half, or gives it the half that it lacks. */
static void choose_half(struct generator *generator, struct program_step *step)
{
    const struct order_model *model = &generator->model;
    bool is_whole = model_holds_address(model, step->dst);
    step->dst.first += below(&generator->random, 2);
    struct operand other = {step->dst.buffer, step->dst.first ^ 1};
    if (!is_whole && (model->contents[other.buffer].defined >> other.first & 1))
        step->src = model_target(model, other);
}

/* Moves a write to where an address in the table points, if it may go there. */
static void aim_at_target(struct generator *generator, struct program_step *step)
{
    const struct program *program = generator->program;
    struct operand slot = choose_place(generator, IN(TABLE), 1);
    if (memory_at(program, slot) != IN(TABLE) || !model_holds_address(&generator->model, slot))
        return;
    struct operand target = model_target(&generator->model, slot);
    if (target.first + step->count > BUFFER_WORDS)
        target.first = BUFFER_WORDS - step->count;
    if (memory_at(program, target) & step_types[step->kind].dst_memory)
        step->dst = target;
}

static struct program_step propose(struct generator *generator)
{
    static const unsigned counts[] = {1, 3, 4, 4, 8, 8, BUFFER_WORDS, BUFFER_WORDS};
    uint64_t *random = &generator->random;
    struct program_step step = {.kind = choose_kind(generator)};
    const struct step_type *type = &step_types[step.kind];
    step.thread = generator->thread;
    step.device = generator->device;
    step.stream = type->traits & IN_STREAM ? choose_stream(generator) : STREAM_LEGACY;
    step.event = below(random, EVENTS);
    step.count = type->traits & ONE_WORD ? 1 : counts[below(random, 8)];
    if (type->dst_memory)
        step.dst = choose_place(generator, type->dst_memory, step.count);
    if (type->src_memory)
        step.src = choose_place(generator, type->src_memory, step.count);
    if ((type->traits & BLOCKING) && below(random, 2))
        aim_at_target(generator, &step);
    if (type->traits & LARGE)
        step.dst.first = step.src.first = 0;
    if (step.kind == STEP_PUBLISH_HALF)
        choose_half(generator, &step);
    step.value = 1 + below(random, 999);
    step.form = below(random, 12);
    step.slow = below(random, 3) == 0;
    return step;
}

/* An address that was missed on its way would most likely be noticed if it came again. */
static bool sends_again(const struct generator *generator, const struct program_step *step)
{
    return (step_types[step->kind].dst_memory & IN_TABLES) &&
           !(generator->program->features & BY_UPLOAD) &&
           model_holds_address(&generator->model,
                               (struct operand){step->dst.buffer, step->dst.first & ~1U});
}

static bool append(struct program *program, struct order_model *model, struct program_step step,
                   enum legality least)
{
    if (!model_admits(model, &step))
        return false;
    struct order_model trial = *model;
    if (model_apply(&trial, &step) < least)
        return false;
    *model = trial;
    program->steps[program->step_count++] = step;
    return true;
}

static void add_step(struct generator *generator)
{
    struct program *program = generator->program;
    uint64_t *random = &generator->random;
    bool has_ended =
        program->step_count && program->steps[program->step_count - 1].kind == STEP_END_THREAD;
    if ((program->features & WITH_THREADS) && (has_ended || below(random, 5) == 0))
        generator->thread = below(random, THREADS_MAX);
    if ((program->features & WITH_DEVICES) && below(random, 4) == 0)
        generator->device = below(random, DEVICES_MAX);
    if ((program->features & WITH_RUNS) && below(random, 8) == 0)
        generator->stream = below(random, 3) ? any_stream(generator) : STREAM_LEGACY;
    unsigned choosy = below(random, 5) < 2 ? TRIES_FOR_SENSITIVE : 0;
    for (unsigned i = 0; i < TRIES_MAX; i++) {
        struct program_step step = propose(generator);
        if (!sends_again(generator, &step) &&
            append(program, &generator->model, step, i < choosy ? SYNC_SENSITIVE : LEGAL))
            return;
    }
}

/* Leaves no capture open and no kernel polling. */
static void finish(struct program *program, struct order_model *model)
{
    append(program, model, (struct program_step){.kind = STEP_GATE_OPEN}, LEGAL);
    struct program_step end = {
        .kind = STEP_CAPTURE_END, .thread = model->graph.thread, .device = model->graph.device};
    append(program, model, end, LEGAL);
    memcpy(program->final, model->contents, sizeof program->final);
}

void program_generate(struct program *program, uint64_t seed, bool gpu)
{
    static const enum contract contracts[] = {CONTRACT_SAFE, CONTRACT_OVERLAP, CONTRACT_OVERLAP,
                                              CONTRACT_FORCE};
    struct generator generator = {.random = seed * 0xd1342543de82ef95, .program = program};
    *program = (struct program){
        .for_gpu = gpu, .seed = seed, .contract = contracts[below(&generator.random, 4)]};
    program->features = choose_features(&generator.random, seed, gpu);
    /* Only overlap promises to follow addresses, and few programs have these. */
    if ((program->features & (WITH_HEAP | BY_HALVES | BY_STREAM | BY_STAGING)) &&
        below(&generator.random, 4))
        program->contract = CONTRACT_OVERLAP;
    choose_buffers(program, &generator.random);
    choose_weights(&generator);
    model_start(&generator.model, program);
    for (unsigned left = STEPS_MIN + below(&generator.random, STEPS_MAX - STEPS_MIN - 1); left > 0;
         left--)
        add_step(&generator);
    finish(program, &generator.model);
}

step_set program_keep(struct program *program, step_set kept)
{
    struct order_model model;
    model_start(&model, program);
    unsigned count = program->step_count;
    program->step_count = 0;
    step_set remaining = 0;
    for (unsigned i = 0; i < count; i++)
        if ((kept >> i & 1) && append(program, &model, program->steps[i], LEGAL))
            remaining |= (step_set)1 << i;
    finish(program, &model);
    return remaining;
}
