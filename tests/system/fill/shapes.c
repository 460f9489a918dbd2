/* What fills write, through the public API. */
#include "device.h"
#include "harness/fill_cases.h"

#include <asyncfill/asyncfill.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUDGET = 100000,
    LARGE_BUDGET = 20 << 20,
    ARENA = 1 << 18
};

static int fill_case_at(unsigned char *memory, const struct fill_shape *s, CUstream stream)
{
    void *dst = memory + s->dst;
    size_t count = s->width / s->value_size;
    if (s->depth > 1)
        return asyncfill_fill_3d(dst, s->pitch, s->slice_pitch, s->value, s->value_size, count,
                                 s->height, s->depth, stream);
    if (s->height > 1)
        return asyncfill_fill_2d(dst, s->pitch, s->value, s->value_size, count, s->height, stream);
    return asyncfill_fill(dst, s->value, s->value_size, count, stream);
}

static void run_cases(enum test_memory kind, size_t count, size_t budget)
{
    unsigned char *memory = device_allocate(kind, 2 * budget + 8192);
    CUstream streams[] = {NULL, CU_STREAM_PER_THREAD, device_stream(CU_STREAM_NON_BLOCKING)};
    for (size_t i = 0; i < count; i++) {
        struct fill_case c;
        case_random(&c, budget);
        device_poison(memory, c.size);

        /* The value is gone as soon as the call returns. */
        static unsigned char value[FILL_VALUE_MAX];
        struct fill_shape shape = c.shape;
        shape.value = memcpy(value, c.value, shape.value_size);
        OK(fill_case_at(memory, &shape, streams[i % 3]));
        memset(value, 0, shape.value_size);
        case_check(&c, device_read(memory, c.size));
    }
}

START_TEST(random_shapes_in_each_kind_of_memory)
{
    case_seed(10);
    run_cases(MEMORY_DEVICE, case_count(1500), BUDGET);
    run_cases(MEMORY_DEVICE, case_count(device_simulated ? 200 : 1500) / 20, LARGE_BUDGET);
    run_cases(MEMORY_MANAGED, case_count(300), BUDGET);
    run_cases(MEMORY_PINNED, case_count(300), BUDGET);
}

/* In a capture the kernels cannot be loaded, so iteration 0 tests the driver's calls. */
START_TEST(random_shapes_in_graphs)
{
    case_seed(11);
    if (_i)
        OK(asyncfill_fill_prepare(NULL));
    unsigned char *memories[] = {device_allocate(MEMORY_DEVICE, ARENA),
                                 device_allocate(MEMORY_PINNED, ARENA)};
    CUstream streams[] = {device_stream(CU_STREAM_DEFAULT), device_stream(CU_STREAM_NON_BLOCKING)};
    for (size_t i = 0; i < case_count(60); i++) {
        unsigned char *memory = memories[i % 4 == 3];
        CUstream stream = streams[case_below(2)];
        struct fill_case c;
        case_random(&c, 3000);
        CUgraph graph = NULL;
        CUgraphExec runnable = NULL;
        OK(CU(cuStreamBeginCapture)(stream, (CUstreamCaptureMode)(i % 3)));
        OK(fill_case_at(memory, &c.shape, stream));
        OK(CU(cuStreamEndCapture)(stream, &graph));
        OK(CU(cuGraphInstantiateWithFlags)(&runnable, graph, 0));
        for (int replay = 0; replay < 2; replay++) {
            device_poison(memory, c.size);
            OK(CU(cuGraphLaunch)(runnable, stream));
            case_check(&c, device_read(memory, c.size));
        }
        OK(CU(cuGraphExecDestroy)(runnable));
        OK(CU(cuGraphDestroy)(graph));
    }
}

static void check_bits(unsigned char *memory, const void *bits, size_t size)
{
    for (size_t offset = 0; offset < 4; offset++) {
        struct fill_case c;
        case_line(&c, offset, size, 9);
        memcpy(c.value, bits, size);
        device_poison(memory, c.size);
        OK(fill_case_at(memory, &c.shape, NULL));
        case_check(&c, device_read(memory, c.size));
    }
}

START_TEST(zeros_and_nans_keep_their_bits_in_symbols)
{
    /* -0.0, a signalling NaN, and a negative quiet NaN with a payload. */
    static const uint32_t floats[] = {0x80000000, 0x7f800001, 0xffc12345};
    static const uint64_t doubles[] = {0x8000000000000000, 0x7ff0000000000001, 0xfff8123456789abc};
    unsigned char *symbols[] = {device_variable("device_symbol"),
                                device_variable("constant_symbol")};
    for (size_t i = 0; i < 6; i++) {
        check_bits(symbols[i / 3], &floats[i % 3], sizeof *floats);
        check_bits(symbols[i / 3], &doubles[i % 3], sizeof *doubles);
    }
}

/* Items are placed at random, so many overlap: the later one must win. */
static void run_random_batch(unsigned char *memory, size_t count)
{
    static struct asyncfill_item items[400];
    static unsigned char expected[ARENA];
    static unsigned char values[2 * FILL_VALUE_MAX];
    case_bytes(values, sizeof values);
    memset(expected, CASE_POISON, ARENA);
    device_poison(memory, ARENA);
    for (size_t i = 0; i < count; i++) {
        size_t value_size = 1 + case_below(case_below(10) ? 16 : 300);
        size_t elements = case_below(case_below(10) ? 4 : 30000 / value_size);
        size_t offset = case_below(ARENA - 30000);
        const void *value = values + case_below(FILL_VALUE_MAX);
        items[i] = (struct asyncfill_item){memory + offset, value, value_size, elements};
        case_paint(
            &(struct fill_shape){offset, value_size * elements, 1, 1, 0, 0, value, value_size},
            expected);
    }
    OK(asyncfill_fill_batch(items, count, NULL));
    ck_assert_msg(memcmp(device_read(memory, ARENA), expected, ARENA) == 0, "%zu items", count);
}

/* A dense array of up to 6 dimensions, viewed with steps, reversals and in a shuffled order. */
static void run_random_view(unsigned char *memory)
{
    unsigned char value[12];
    size_t value_size = 1 + case_below(sizeof value);
    case_bytes(value, sizeof value);
    size_t rank = case_below(7);
    size_t counts[6] = {0};
    ptrdiff_t strides[6] = {0};
    size_t first = 0;
    size_t elements = 1;
    for (size_t d = 0, dense = value_size; d < rank; d++) {
        size_t length = 1 + case_below(5);
        size_t step = 1 + (case_below(3) == 0);
        size_t count = (length + step - 1) / step;
        bool reversed = case_below(3) == 0;
        first += reversed ? (count - 1) * step * dense : 0;
        size_t place = case_below(d + 1);
        counts[d] = counts[place];
        strides[d] = strides[place];
        counts[place] = count;
        strides[place] = (reversed ? -1 : 1) * (ptrdiff_t)(step * dense);
        elements *= count;
        dense *= length + (case_below(4) == 0 && length < 5);
    }

    static unsigned char expected[ARENA];
    memset(expected, CASE_POISON, ARENA);
    for (size_t i = 0; i < elements; i++) {
        unsigned char *at = expected + first;
        for (size_t d = 0, rest = i; d < rank; rest /= counts[d++])
            at += (ptrdiff_t)(rest % counts[d]) * strides[d];
        memcpy(at, value, value_size);
    }
    device_poison(memory, ARENA);
    OK(asyncfill_fill_strided(memory + first, value, value_size, rank, counts, strides, NULL));
    ck_assert_msg(memcmp(device_read(memory, ARENA), expected, ARENA) == 0, "rank %zu", rank);
}

START_TEST(random_batches_and_views)
{
    case_seed(12);
    unsigned char *memory = device_allocate(MEMORY_DEVICE, ARENA);
    for (size_t i = 0; i < case_count(200); i++) {
        run_random_batch(memory, case_below(i % 2 ? 400 : 10));
        run_random_view(memory);
    }
}

void add_shape_tests(Suite *suite)
{
    TCase *shapes = device_case(suite, "shapes");
    tcase_add_test(shapes, random_shapes_in_each_kind_of_memory);
    tcase_add_loop_test(shapes, random_shapes_in_graphs, 0, 2);
    tcase_add_test(shapes, zeros_and_nans_keep_their_bits_in_symbols);
    tcase_add_test(shapes, random_batches_and_views);
}
