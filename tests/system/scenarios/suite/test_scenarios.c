/* The scenarios on the simulated driver: each passes as the library is, and fails without the rule
 * that it guards. SCENARIOS=text keeps to those whose names contain the text. With a STRIDE,
 * each runs just once, and then grouped as for a GPU. */
#include "harness/suite.h"
#include "plan.h"
#include "trial.h"

#include <stdlib.h>
#include <string.h>

static const struct schedule {
    const char *policy;
    unsigned seed;
} orders[] = {{"lazy", 1}, {"newest", 0}, {"seeded", 2}, {"seeded", 3}, {"eager", 0}};

static const char *const rules[] = {
#define RULE(id, text) #id,
#include "base/rules.def"
#undef RULE
};

enum {
    TEST_SECONDS = 300,
    ORDERS = COUNT(orders),
    RULES = COUNT(rules)
};

static struct trial run(const struct scenario *row, struct setting setting, size_t order)
{
    setting.env = row->env;
    setting.policy = orders[order].policy;
    setting.seed = orders[order].seed;
    struct trial trial = {.row = row, .setting = setting};
    /* Whether a rewrite gains may depend on how far the device has got. */
    trials_run((struct trial *[]){&trial}, 1,
               order == 0 && !setting.dropped_rule && !setting.holds);
    return trial;
}

static struct trial run_bare(const struct scenario *row, enum build build)
{
    if (!(row_named(row->name)->modes & BARE))
        return (struct trial){0};
    return run(row, (struct setting){.build = build, .mode = BARE}, 0);
}

/* Runs a row in its modes and in each order, until it fails. */
static struct trial first_failure(const struct scenario *row, enum build build,
                                  const char *dropped_rule)
{
    struct trial bare = run_bare(row, build);
    struct trial trial = {0};
    unsigned modes = row->modes & (dropped_rule ? REWRITING : EVERY_MODE);
    for (size_t order = 0; order < ORDERS && !trial.failure; order++) {
        for (unsigned mode = BARE; mode <= FORCE && !trial.failure; mode <<= 1) {
            if (!(modes & mode) || (order > 0 && (mode & (OFF | OBSERVE))))
                continue;
            trial_free(&trial);
            struct setting setting = {.build = build, .mode = mode, .dropped_rule = dropped_rule};
            trial = run(row, setting, order);
            trial_compare(&trial, &bare);
        }
    }
    trial_free(&bare);
    return trial;
}

static void assert_passed(struct trial trial)
{
    if (trial.failure)
        trial_print(&trial);
    ck_assert_msg(!trial.failure, "%s failed", trial.row->name);
    ck_assert_msg(!trial_was_skipped(&trial), "%s %s", trial.row->name, trial.output);
    trial_free(&trial);
}

START_TEST(scenario_passes)
{
    for (enum build build = 0; build < BUILD_COUNT; build++)
        if (row_runs_in(&rows[_i], build, false))
            assert_passed(first_failure(&rows[_i], build, NULL));
}

static enum build usual_build(const struct scenario *row)
{
    return row->traits & MANAGED_VARIABLE ? BUILD_MANAGED_VARIABLE : BUILD_DEFAULT;
}

/* In overlap mode, which has the most code, or else in the last of the row's modes. */
static void assert_passes_once(const struct scenario *row, const char *dropped_rule)
{
    enum scenario_mode mode = row->modes & OVERLAP ? OVERLAP : FORCE;
    while (!(row->modes & mode))
        mode >>= 1;
    struct setting setting = {
        .build = usual_build(row), .mode = mode, .dropped_rule = dropped_rule};
    assert_passed(run(row, setting, 0));
}

START_TEST(scenario_passes_once)
{
    assert_passes_once(&rows[_i], NULL);
}

/* In safe mode, which holds the most. */
START_TEST(scenario_passes_with_batching)
{
    struct setting setting = {.build = usual_build(&rows[_i]), .mode = SAFE, .holds = true};
    assert_passed(run(&rows[_i], setting, 0));
}

START_TEST(scenario_fails_without_its_rule)
{
    const struct scenario *row = &rows[_i];
    struct trial trial = first_failure(row, usual_build(row), row->guards);
    ck_assert_msg(trial.failure, "%s passes without %s", row->name, row->guards);
    ck_assert_msg(trial.caught, "%s proves nothing of %s: %.500s", row->name, row->guards,
                  trial.failure);
    trial_free(&trial);
}

/* Otherwise the failures above could be the test build's own. */
START_TEST(scenario_passes_with_no_rule_dropped)
{
    assert_passes_once(&rows[_i], "");
}

START_TEST(rule_has_a_guard)
{
    bool guarded = false;
    for (const struct scenario *row = rows; row < rows + row_count; row++)
        guarded |= row->guards && strcmp(row->guards, rules[_i]) == 0;
    ck_assert_msg(guarded, "no scenario guards %s", rules[_i]);
}

START_TEST(scenarios_pass_as_grouped_for_a_gpu)
{
    ck_assert_uint_eq(plan_run(false), 0);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("scenarios");
    TCase *passing = add_case(suite, "passing", TEST_SECONDS);
    TCase *dropping = add_case(suite, "dropping", TEST_SECONDS);
    TCase *batching = add_case(suite, "batching", TEST_SECONDS);
    const char *wanted = getenv("SCENARIOS");
    bool sampled = test_stride() > 1;
    for (int i = 0; i < (int)row_count; i++) {
        if (wanted && !strstr(rows[i].name, wanted))
            continue;
        if (!row_runs_in(&rows[i], usual_build(&rows[i]), false)) {
            test_skip(rows[i].name);
            continue;
        }
        tcase_add_loop_test(passing, sampled ? scenario_passes_once : scenario_passes, i, i + 1);
        if (!sampled && (rows[i].modes & SAFE) && !(rows[i].traits & UNBATCHED))
            tcase_add_loop_test(batching, scenario_passes_with_batching, i, i + 1);
        if (sampled || !rows[i].guards)
            continue;
        tcase_add_loop_test(dropping, scenario_fails_without_its_rule, i, i + 1);
        tcase_add_loop_test(dropping, scenario_passes_with_no_rule_dropped, i, i + 1);
    }
    tcase_add_loop_test(dropping, rule_has_a_guard, 0, RULES);
    tcase_add_test(add_case(suite, "grouped", TEST_SECONDS), scenarios_pass_as_grouped_for_a_gpu);
    return suite;
}
