#include "harness/fill_cases.h"

#include "fill/shape.h"
#include "harness/launch.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

static unsigned short state[3];

void case_seed(uint64_t test)
{
    uint64_t seed = count_from("FILL_SEED", 1) * 1000003 + test;
    memcpy(state, &seed, sizeof state);
}

size_t case_below(size_t bound)
{
    uint64_t high = (uint64_t)nrand48(state);
    return (high << 31 | (uint64_t)nrand48(state)) % bound;
}

void case_bytes(unsigned char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)case_below(CASE_POISON);
}

size_t case_count(size_t usual)
{
    return count_from("FILL_CASES", usual);
}

/* From 1 to `most`, with every order of magnitude about as likely. */
static size_t spread(size_t most)
{
    size_t bits = (size_t)(64 - __builtin_clzl(most | 1));
    return 1 + case_below((most >> case_below(bits)) + !most);
}

static size_t random_value_size(void)
{
    static const size_t edges[] = {1, 1, 2, 3, 4, 4, 8, 12, 16, 80, 81, 1024, 1025, 4095, 4096};
    return case_below(2) ? edges[case_below(sizeof edges / sizeof *edges)] : spread(FILL_VALUE_MAX);
}

/* None, or to an alignment, or anything. */
static size_t padded(size_t size)
{
    size_t alignment = (size_t)1 << case_below(8);
    size_t choice = case_below(4);
    if (choice == 0)
        return size;
    return choice == 1 ? size + case_below(40) : fill_divide_up(size, alignment) * alignment;
}

void case_line(struct fill_case *made, size_t offset, size_t value_size, size_t count)
{
    size_t width = value_size * count;
    made->shape = (struct fill_shape){CASE_GUARD + offset, width,     1, 1, width, width,
                                      made->value,         value_size};
    made->size = CASE_GUARD + offset + width + CASE_GUARD;
    case_bytes(made->value, value_size);
}

void case_random(struct fill_case *made, size_t budget)
{
    size_t value_size = random_value_size();
    size_t offset = case_below(600) & ~(((size_t)1 << case_below(5)) - 1);
    case_line(made, offset, value_size, spread(budget / value_size));
    if (case_below(4) == 0)
        for (size_t period = spread(12), i = period; i < value_size; i++)
            made->value[i] = made->value[i - period];

    struct fill_shape *shape = &made->shape;
    size_t rank = case_below(3);
    shape->pitch = padded(shape->width);
    if (rank > 0)
        shape->height = spread(budget / shape->pitch);
    size_t slice = shape->pitch * shape->height;
    shape->slice_pitch = padded(case_below(4) ? slice : slice - shape->pitch + shape->width);
    if (rank > 1)
        shape->depth = spread(budget / shape->slice_pitch);
    made->size = shape->dst + fill_shape_extent(shape) + CASE_GUARD;
}

void case_paint(const struct fill_shape *shape, unsigned char *memory)
{
    for (size_t z = 0; z < shape->depth; z++)
        for (size_t y = 0; y < shape->height; y++)
            for (size_t x = 0; x < shape->width; x += shape->value_size)
                memcpy(memory + shape->dst + z * shape->slice_pitch + y * shape->pitch + x,
                       shape->value, shape->value_size);
}

void case_check(const struct fill_case *done, const unsigned char *memory)
{
    const struct fill_shape *s = &done->shape;
    unsigned char *expected = malloc(done->size);
    if (!expected)
        abort();
    memset(expected, CASE_POISON, done->size);
    case_paint(s, expected);
    size_t at = memcmp(memory, expected, done->size) == 0 ? done->size : 0;
    while (at < done->size && memory[at] == expected[at])
        at++;
    unsigned wanted = at < done->size ? expected[at] : 0;
    free(expected);
    if (at < done->size)
        ck_abort_msg("byte %zu is %#x, not %#x: offset %llu, %zu B x %zu x %zu, pitches %zu and "
                     "%zu, a value of %zu B",
                     at, memory[at], wanted, s->dst, s->width, s->height, s->depth, s->pitch,
                     s->slice_pitch, s->value_size);
}
