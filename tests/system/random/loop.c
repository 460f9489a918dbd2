#include "system/random/loop.h"

#include "system/random/feature.h"

enum {
    SHORT_MOST = 40,
    LONG_LEAST = 140, /* enough to build the longest graph, and then use it */
    TIMED = 1200      /* and to be timed, first direct and then held */
};

/* What changes from round to round. */
enum variation {
    VARIES_NOT,
    VARIES_VALUES,
    VARIES_GRIDS,
    VARIES_ALL,
    VARIATIONS
};

unsigned loop_length(const struct program_step *step)
{
    if (step->value % 128 == 0)
        return TIMED;
    return step->value % 16 ? 4 + step->value % SHORT_MOST : LONG_LEAST + step->value / 8;
}

/* The same numbers in each round, unless they are to vary. */
static uint64_t seed_at(const struct program_step *step, unsigned index, enum variation from)
{
    unsigned period = 1 + step->value / 7 % 5;
    unsigned place = step->form % VARIATIONS >= from ? index : index % period;
    return ((uint64_t)step->value << 32 | place << 2 | from) * 0xd1342543de82ef95;
}

static void choose_shape(struct loop_call *call, uint64_t random)
{
    call->grid[0] = 1 + below(&random, 4);
    call->grid[1] = 1 + below(&random, 3);
    call->grid[2] = 1 + below(&random, 2);
    call->threads = below(&random, 4) ? 32 : 64;
    call->shared = below(&random, 4) ? 0 : 256;
}

/* A kernel that has been launched well, with one figure past every device's limit. */
static void spoil(struct loop_call *call, unsigned way)
{
    call->kind = LOOP_BAD_LAUNCH;
    if (way < 2)
        call->grid[1 + way] = 1 << 16;
    else if (way == 2)
        call->grid[0] = 0;
    else if (way == 3)
        call->threads = 2048;
    else
        call->shared = 1 << 20;
}

static void choose_write(struct loop_call *call, const struct program_step *step, uint64_t *random)
{
    call->kind = below(random, 2) ? LOOP_MEMSET : LOOP_UPLOAD;
    call->first = 1 + below(random, step->count - 1);
    call->count = 1 + below(random, step->count - call->first);
    call->piece = below(random, 2) ? call->count : 1 + below(random, 2);
    call->blocks = step->stream == STREAM_LEGACY && below(random, 4);
}

struct loop_call loop_call_at(const struct program_step *step, unsigned index)
{
    uint64_t values = seed_at(step, index, VARIES_VALUES);
    uint64_t kinds = seed_at(step, index, VARIES_ALL);
    unsigned length = loop_length(step);
    struct loop_call call = {.kind = LOOP_FOLD, .value = below(&values, LOOP_VALUES)};
    call.packed = below(&kinds, 2);
    choose_shape(&call, seed_at(step, index, VARIES_GRIDS));
    if (index == 0 || index == length - 1)
        return call;
    if (step->value % 9 == 0 && index == length / 2)
        spoil(&call, step->value % 5);
    else if (step->kind == STEP_MIXED_LOOP && step->count > 1 && below(&kinds, 2))
        choose_write(&call, step, &kinds);
    else if (below(&kinds, 4) == 0)
        call.kind = LOOP_MIX;
    return call;
}

static void fold(const struct loop_call *call, word *dst, const word *src, unsigned count)
{
    word sum = call->value +
               SHAPE_SUM(call->grid[0], call->grid[1], call->grid[2], call->threads, call->shared);
    for (unsigned i = 0; i < count; i++)
        sum = sum * 33 + dst[i] + src[i] * 2;
    dst[0] = sum;
}

void loop_effect(const struct program_step *step, word *dst, const word *src)
{
    for (unsigned index = 0; index < loop_length(step); index++) {
        struct loop_call call = loop_call_at(step, index);
        if (call.kind == LOOP_FOLD)
            fold(&call, dst, src, step->count);
        for (unsigned i = 0; call.kind == LOOP_MIX && i < step->count; i++)
            dst[i] = dst[i] * 31 + src[i] * 7 + call.value;
        for (unsigned i = 0; i < call.count; i++)
            dst[call.first + i] =
                call.kind == LOOP_MEMSET ? call.value % 256 * 0x01010101 : call.value + i;
    }
}
