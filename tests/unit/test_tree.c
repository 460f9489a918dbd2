#include "base/tree.h"
#include "harness/suite.h"

#include <stdlib.h>

enum {
    KEYS = 40000,
    SPACING = 3
};

static struct tree tree;
static bool present[KEYS];

static void toggle(size_t index)
{
    uint64_t key = SPACING * index + 1;
    if (present[index])
        tree_remove(&tree, key);
    else if (!tree_insert(&tree, key, &present[index]))
        ck_abort_msg("out of memory");
    present[index] = !present[index];
}

static void compare_with_array(void)
{
    const void *floor = NULL;
    for (uint64_t key = 0; key < (uint64_t)SPACING * KEYS; key++) {
        const bool *slot = &present[key / SPACING];
        const void *exact = key % SPACING == 1 && *slot ? slot : NULL;
        floor = exact ? exact : floor;
        if (tree_find(&tree, key) != exact || tree_floor(&tree, key) != floor)
            ck_abort_msg("wrong answer for %llu", (unsigned long long)key);
    }
    ck_assert_ptr_eq(tree_floor(&tree, UINT64_MAX), floor);
}

/* Ascending, descending, and scattered by a step that shares no factor with KEYS. */
static const size_t steps[] = {1, KEYS - 1, 7919};

static void toggle_all(size_t step)
{
    for (size_t i = 1; i <= KEYS; i++) {
        toggle(i * step % KEYS);
        if (i % (KEYS / 4) == 1 || i == KEYS - 1)
            compare_with_array();
    }
}

START_TEST(fills_and_empties_in_any_order)
{
    toggle_all(steps[_i / 3]);
    ck_assert_uint_le(tree.height, 4);
    toggle_all(steps[_i % 3]);
    compare_with_array();
    ck_assert_uint_eq(tree.height, 1);
    ck_assert_ptr_null(tree_floor(&tree, UINT64_MAX));
}

START_TEST(agrees_with_an_array_under_churn)
{
    unsigned seed = 1;
    for (size_t range = 20; range <= KEYS; range *= 10) {
        for (size_t i = 0; i < 10 * range; i++)
            toggle((size_t)rand_r(&seed) % range);
        compare_with_array();
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("tree");
    TCase *tests = add_case(suite, "tree", 60);
    tcase_add_loop_test(tests, fills_and_empties_in_any_order, 0, 9);
    tcase_add_test(tests, agrees_with_an_array_under_churn);
    return suite;
}
