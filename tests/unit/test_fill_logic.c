/* The planner and the kernels' real index logic, with launches run on the CPU. */
#include "base/driver.h"
#include "fill/batch.h"
#include "fill/shape.h"
#include "fill_threads.h"
#include "harness/fill_cases.h"
#include "harness/suite.h"
#include "sim/fill/cpu_kernels.h"

#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_SIZE = 20 << 20,
    SAMPLED_BLOCKS = 40
};

/* Memory starts just under a multiple of 2^32, so that a truncated address shows. */
static const uint64_t base = (UINT64_C(0x7f) << 40) - 4096;

static struct fill_module module;
static unsigned char memory[MEMORY_SIZE];
static size_t launches;
static uint64_t bytes_stored, narrow_stores;

/* A shape too large to hold: sampled stores are checked against it by arithmetic. */
static const struct fill_shape *huge;
static uint64_t lowest, highest;

static void check_huge_byte(uint64_t address, unsigned char byte)
{
    uint64_t in_box = address - huge->dst;
    uint64_t in_slice = huge->depth > 1 ? in_box % huge->slice_pitch : in_box;
    uint64_t x = huge->height > 1 ? in_slice % huge->pitch : in_slice;
    bool inside = in_box < fill_shape_extent(huge) && x < huge->width &&
                  (huge->height == 1 || in_slice / huge->pitch < huge->height);
    if (!inside || byte != ((const unsigned char *)huge->value)[x % huge->value_size])
        ck_abort_msg("a wrong store at offset %llu", (unsigned long long)in_box);
    lowest = address < lowest ? address : lowest;
    highest = address > highest ? address : highest;
}

void fill_store(uint64_t address, const void *bytes, unsigned size)
{
    if (address % size || (!huge && address - base > MEMORY_SIZE - size))
        ck_abort_msg("a store of %u bytes at %#llx", size, (unsigned long long)address);
    bytes_stored += size;
    narrow_stores += size < FILL_GRANULE;
    if (!huge)
        memcpy(memory + (address - base), bytes, size);
    for (unsigned i = 0; huge && i < size; i++)
        check_huge_byte(address + i, ((const unsigned char *)bytes)[i]);
}

static CUresult launch(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z,
                       unsigned threads, unsigned block_y, unsigned block_z, unsigned shared,
                       CUstream stream, void **parameters, void **extra)
{
    if (!function || !blocks || grid_y * grid_z * block_y * block_z != 1 || shared || stream ||
        extra)
        ck_abort_msg("a malformed launch");
    enum fill_kernel kernel = (enum fill_kernel)((CUfunction *)function - module.functions);

    /* As the driver does, keep no more of the parameters than the kernel declares. */
    static uint64_t copy[1024];
    memset(copy, CASE_POISON, sizeof copy);
    memcpy(copy, parameters[0], cpu_kernel_parameter_size(kernel));

    launches++;
    for (unsigned block = 0; block < blocks; block++) {
        if (huge && block >= SAMPLED_BLOCKS && blocks - block > 4096)
            block = (unsigned)fill_min(block + case_below(blocks / SAMPLED_BLOCKS), blocks - 4096);
        cpu_kernel_run_block(kernel, copy, block, threads);
    }
    return CUDA_SUCCESS;
}

static void set_up(void)
{
    driver.launch = launch;
    for (size_t i = 0; i < FILL_KERNEL_COUNT; i++)
        module.functions[i] = (CUfunction)&module.functions[i];
    huge = NULL;
    launches = 0;
}

static void drop_large_kernels(void)
{
    module.functions[FILL_KERNEL_LINE_LARGE] = NULL;
    module.functions[FILL_KERNEL_BOX_LARGE] = NULL;
}

/* Every byte is right, and is stored exactly once. */
static void run_case(const struct fill_case *c)
{
    memset(memory, CASE_POISON, c->size);
    bytes_stored = narrow_stores = 0;
    struct fill_shape shape = c->shape;
    shape.dst += base;
    CUresult status = fill_by_kernel(&module, &shape, NULL);
    case_check(c, memory);
    if (status || bytes_stored != shape.width * shape.height * shape.depth)
        ck_abort_msg("status %d, %llu bytes stored", status, (unsigned long long)bytes_stored);
}

START_TEST(every_value_size_at_every_alignment)
{
    case_seed(1);
    struct fill_case c;
    for (size_t value_size = 1; value_size <= FILL_VALUE_MAX; value_size++) {
        for (size_t offset = 0; offset < FILL_GRANULE; offset++) {
            case_line(&c, offset, value_size, 2 + 40 / value_size);
            run_case(&c);
        }
    }
    ck_assert_uint_eq(launches, (size_t)FILL_VALUE_MAX * FILL_GRANULE);
}

/* Iteration 1 is a device whose parameters are limited to 4 KiB. */
START_TEST(random_shapes)
{
    if (_i)
        drop_large_kernels();
    case_seed(2 + (uint64_t)_i);
    struct fill_case c;
    for (size_t i = 0; i < case_count(4000); i++) {
        case_random(&c, i % 100 ? 100000 : MEMORY_SIZE / 2 - 8192);
        run_case(&c);
    }
}

START_TEST(long_lines_use_whole_granules)
{
    static const size_t value_sizes[] = {1, 3, 4, 12, 72, 1000, 4095, 4096};
    case_seed(4);
    struct fill_case c;
    case_line(&c, 5, value_sizes[_i], (MEMORY_SIZE - 4096) / value_sizes[_i]);
    run_case(&c);
    ck_assert_uint_le(narrow_stores, 12);
    ck_assert_uint_eq(launches, 1);
}

#define TWO_TO(power) ((size_t)1 << (power))

static const struct fill_shape huge_shapes[] = {
    {.width = TWO_TO(32) + 77, 1, 1, .value_size = 1},
    {.width = (TWO_TO(33) + 5) * 3, 1, 1, .value_size = 3},
    {.width = (TWO_TO(32) + 1) * 72, 1, 1, .value_size = 72},
    {.width = TWO_TO(27) * 4095, 1, 1, .value_size = 4095},
    {.width = 3, TWO_TO(32) + 9, 1, .pitch = 7, .value_size = 3},
    {.width = 12, 70001, 70001, .pitch = 13, .slice_pitch = 1000003, .value_size = 12},
    {.width = 2, TWO_TO(31) + 1, 2, .pitch = 3, .slice_pitch = TWO_TO(34), .value_size = 2},
    {.width = TWO_TO(30) - 1, 5, 1, .pitch = TWO_TO(33) + 1, .value_size = 3},
    {.width = TWO_TO(32) * 5, 2, 2, TWO_TO(35), TWO_TO(37) + 1, .value_size = 5},
};

START_TEST(more_than_2_to_the_32_elements)
{
    case_seed(5);
    static unsigned char value[FILL_VALUE_MAX];
    case_bytes(value, sizeof value);
    static struct fill_shape shape;
    shape = huge_shapes[_i];
    shape.dst = base + 3;
    shape.value = value;
    huge = &shape;
    lowest = UINT64_MAX;
    highest = 0;
    ck_assert_int_eq(fill_by_kernel(&module, &shape, NULL), CUDA_SUCCESS);
    ck_assert_uint_eq(lowest, shape.dst);
    ck_assert_uint_eq(highest, shape.dst + fill_shape_extent(&shape) - 1);
}

START_TEST(a_grid_past_the_limit_is_refused)
{
    struct fill_shape shape = {base, TWO_TO(50), 1, 1, 0, 0, "x", 1};
    ck_assert_int_eq(fill_by_kernel(&module, &shape, NULL), CUDA_ERROR_INVALID_VALUE);
    ck_assert_uint_eq(launches, 0);
}

START_TEST(copies_by_parameters)
{
    if (_i)
        drop_large_kernels();
    case_seed(6);
    static unsigned char source[20000];
    case_bytes(source, sizeof source);
    for (size_t size = 1; size < sizeof source; size += 1 + case_below(size / 16 + 1)) {
        struct fill_case c;
        case_line(&c, case_below(600), 1, size);
        c.shape.value = source;
        c.shape.value_size = size;
        memset(memory, CASE_POISON, c.size);
        ck_assert_int_eq(fill_copy_by_kernel(&module, base + c.shape.dst, source, size, NULL), 0);
        case_check(&c, memory);
    }
}

START_TEST(values_shrink_to_their_least_period)
{
    case_seed(7);
    for (size_t size = 1; size <= 400; size++) {
        for (size_t period = 1; period <= size; period++) {
            unsigned char value[400];
            for (size_t i = 0; i < size; i++)
                value[i] = i % period == 0;
            struct fill_shape shape = {0, size, 1, 1, 0, 0, value, size};
            size_t found = fill_shape_simplify(&shape).value_size;
            if (found != (size % period ? size : period))
                ck_abort_msg("%zu bytes with period %zu gave %zu", size, period, found);
        }
    }
}

/* Returns the launches that `count` 4-byte flags take, `spacing` bytes apart and in falling order.
 */
static size_t launches_for_flags(size_t count, size_t spacing)
{
    launches = 0;
    struct fill_batch batch;
    fill_batch_start(&batch, &module, NULL);
    for (size_t i = count; i-- > 0;) {
        struct fill_shape flag = {base + i * spacing, 4, 1, 1, 0, 0, "flag", 4};
        ck_assert_int_eq(fill_batch_add(&batch, &flag), CUDA_SUCCESS);
    }
    ck_assert_int_eq(fill_batch_flush(&batch), CUDA_SUCCESS);
    return launches;
}

START_TEST(a_batch_splits_only_when_full_or_overlapping)
{
    ck_assert_uint_eq(launches_for_flags(64, 4), 1);
    ck_assert_uint_eq(launches_for_flags(204, 4), 1);
    ck_assert_uint_eq(launches_for_flags(205, 4), 2);
    ck_assert_uint_eq(launches_for_flags(3, 3), 3);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("fill logic");
    TCase *logic = add_case(suite, "logic", 120);
    tcase_add_checked_fixture(logic, set_up, NULL);
    tcase_add_test(logic, every_value_size_at_every_alignment);
    tcase_add_loop_test(logic, random_shapes, 0, 2);
    tcase_add_loop_test(logic, long_lines_use_whole_granules, 0, 8);
    tcase_add_loop_test(logic, more_than_2_to_the_32_elements, 0, COUNT(huge_shapes));
    tcase_add_test(logic, a_grid_past_the_limit_is_refused);
    tcase_add_loop_test(logic, copies_by_parameters, 0, 2);
    tcase_add_test(logic, values_shrink_to_their_least_period);
    tcase_add_test(logic, a_batch_splits_only_when_full_or_overlapping);
    return suite;
}
