/* Random programs on the simulated driver, and the model that writes them. */
#include "harness/suite.h"
#include "system/random/campaign.h"
#include "system/random/feature.h"
#include "system/random/generate.h"
#include "system/random/model.h"

enum {
    PROGRAMS = 10000,
    GPU_PROGRAMS = 5000,
    RAREST_PART = 1000, /* one program in so many */
    SHORT_PROGRAM = 10
};

static void expect_every_part(const struct batch_counts *tally, enum run_mode mode)
{
    for (enum part part = 0; part < PARTS; part++)
        ck_assert_msg(tally->parts[part] > tally->programs / RAREST_PART ||
                          (part_types[part].is_staged && tally->had_one_core),
                      "%s: only %llu programs with a rewrite of %s", run_mode_names[mode],
                      (unsigned long long)tally->parts[part], part_types[part].label);
}

/* With the governor out of the way, whether a call is held does not depend on time. How many are
 * held together does, so a slow build need have no graphs. */
static void expect_batching(const struct batch_counts *tally, bool is_full_sample)
{
    ck_assert_uint_gt(tally->held, is_full_sample ? tally->programs / 8 : 0);
    if (!is_full_sample)
        return;
    ck_assert_uint_gt(tally->calls.launches_held, tally->calls.launches / 12);
    ck_assert_uint_gt(tally->graphed, tally->programs / 100);
}

START_TEST(programs_agree_in_every_mode)
{
    unsigned count = PROGRAMS / test_stride();
    struct campaign campaign = {.count = count, .failures_max = 2, .report = stderr};
    campaign_run(&campaign);
    ck_assert_uint_eq(campaign.failures, 0);
    ck_assert_uint_eq(campaign.tallies[RUN_SAFE].programs, count);
    ck_assert_uint_gt(campaign.unlogged, 0);
    /* A run that rewrites nothing proves nothing. */
    for (enum run_mode mode = RUN_SAFE; mode < RUN_MODES; mode++) {
        const struct batch_counts *tally = &campaign.tallies[mode];
        ck_assert_uint_gt(tally->programs, count / 5);
        ck_assert_uint_gt(tally->rewritten, tally->programs * 3 / 4);
        if (mode == RUN_SAFE ? count >= RAREST_PART : count == PROGRAMS)
            expect_every_part(tally, mode);
        expect_batching(tally, count == PROGRAMS);
        /* Data that spells an address in one process's layout ends routing for its whole batch,
         * so only many batches have a steady share. */
        if (mode == RUN_SAFE)
            ck_assert_uint_eq(tally->routed, 0);
        else
            ck_assert_uint_gt(tally->routed, count == PROGRAMS ? tally->programs / 3 : 0);
    }
}

static const char *const rules[] = {
    "NON_BLOCKING_PAYS", "VISIBLE_MEMORY",  "ROUTE_KERNEL_ORDER", "ROUTE_UNREAD_SOURCE",
    "ROUTE_OLD_MARKERS", "KEPT_REFUSED",    "SYNC_TRIMS_POOLS",   "STAGED_CHECKED",
    "FREE_WAITS",        "BATCH_SUBMITTED", "BATCH_VALID"};

START_TEST(dropped_rule_is_found_and_shrunk)
{
    FILE *report = tmpfile();
    ck_assert_ptr_nonnull(report);
    /* A program on several threads may not fail twice, so the first failure need not shrink. */
    unsigned shortest = STEPS_MAX;
    for (uint64_t first = 0; first < PROGRAMS && shortest > SHORT_PROGRAM;
         first += batch_size(false)) {
        struct campaign campaign = {.first = first,
                                    .count = batch_size(false),
                                    .jobs = 1,
                                    .dropped_rule = rules[_i],
                                    .failures_max = 1,
                                    .report = report};
        campaign_run(&campaign);
        shortest = campaign.shortest_failure;
    }
    fclose(report);
    ck_assert_uint_le(shortest, SHORT_PROGRAM);
}

static bool is_for_gpu(enum step_kind kind)
{
    feature_set features = step_types[kind].feature;
    return !features || features & ~(WITH_FULL_DEVICE | WITH_MEMORY_INFO | WITH_GATES);
}

START_TEST(every_kind_of_step_is_written)
{
    bool gpu = _i;
    unsigned counts[STEP_KINDS] = {0};
    for (uint64_t seed = 0; seed < (gpu ? GPU_PROGRAMS : PROGRAMS); seed++) {
        struct program program;
        program_generate(&program, seed, gpu);
        for (unsigned i = 0; i < program.step_count; i++)
            counts[program.steps[i].kind]++;
    }
    for (unsigned kind = 0; kind < STEP_KINDS; kind++)
        ck_assert_msg(gpu && !is_for_gpu(kind) ? counts[kind] == 0 : counts[kind] >= 5, "%u of %s",
                      counts[kind], step_types[kind].name);
}

/* One kernel writes buffer 0, a call on buffer 1 comes between, and another kernel writes again. */
static const struct order_rule {
    unsigned first_stream;
    enum step_kind between;
    unsigned second_stream;
    enum contract contract;
    enum legality verdict;
} orderings[] = {
    {STREAM_BLOCKING, STEP_MIX, STREAM_BLOCKING + 1, CONTRACT_SAFE, LEGAL},
    {STREAM_BLOCKING, STEP_MEMSET, STREAM_BLOCKING + 1, CONTRACT_OVERLAP, SYNC_SENSITIVE},
    {STREAM_BLOCKING, STEP_MEMSET, STREAM_BLOCKING + 1, CONTRACT_FORCE, ILLEGAL},
    {STREAM_BLOCKING, STEP_MEMSET, STREAM_NON_BLOCKING, CONTRACT_SAFE, ILLEGAL},
    {STREAM_BLOCKING, STEP_UPLOAD, STREAM_NON_BLOCKING, CONTRACT_SAFE, SYNC_SENSITIVE},
    {STREAM_NON_BLOCKING, STEP_UPLOAD, STREAM_BLOCKING, CONTRACT_SAFE, ILLEGAL},
    {STREAM_NON_BLOCKING, STEP_SYNC_STREAM, STREAM_LEGACY, CONTRACT_SAFE, ILLEGAL},
    {STREAM_NON_BLOCKING, STEP_REALLOCATE, STREAM_BLOCKING, CONTRACT_FORCE, LEGAL},
};

START_TEST(model_knows_what_orders_two_kernels)
{
    const struct order_rule *ordering = &orderings[_i];
    struct program program = {
        .contract = ordering->contract,
        .buffer_count = 2,
        .steps = {
            {.kind = STEP_MIX, .stream = ordering->first_stream, .count = 1},
            {.kind = ordering->between, .dst.buffer = 1, .src.buffer = 1, .count = 1},
            {.kind = STEP_MIX, .stream = ordering->second_stream, .count = 1},
        }};
    struct order_model model;
    model_start(&model, &program);
    ck_assert_int_eq(model_apply(&model, &program.steps[0]), LEGAL);
    ck_assert_int_eq(model_apply(&model, &program.steps[1]), LEGAL);
    ck_assert_int_eq(model_apply(&model, &program.steps[2]), ordering->verdict);
}

/* A gate closes in one blocking stream, a memset follows it, and two steps come after that. */
static const struct gating {
    enum step_kind first, second;
    unsigned stream;
    enum legality verdict;
} gatings[] = {
    {STEP_PAUSE, STEP_SYNC_STREAM, STREAM_BLOCKING + 1, SYNC_SENSITIVE},
    {STEP_FAILED_LAUNCH, STEP_QUERY_STREAM, STREAM_BLOCKING + 1, SYNC_SENSITIVE},
    {STEP_MIX, STEP_SYNC_STREAM, STREAM_BLOCKING + 1, ILLEGAL},
    {STEP_MIX, STEP_SYNC_STREAM, STREAM_NON_BLOCKING, LEGAL},
    {STEP_PAUSE, STEP_SYNC_STREAM, STREAM_LEGACY, ILLEGAL},
    {STEP_PAUSE, STEP_WAIT_EVENT, STREAM_BLOCKING + 1, ILLEGAL},
};

START_TEST(model_knows_what_is_behind_a_gate)
{
    const struct gating *gating = &gatings[_i];
    struct program program = {.buffer_count = 2,
                              .steps = {
                                  {.kind = STEP_GATE_CLOSE, .stream = STREAM_BLOCKING},
                                  {.kind = STEP_MEMSET, .dst.buffer = 1, .count = 1},
                                  {.kind = gating->first, .stream = gating->stream, .count = 1},
                                  {.kind = gating->second, .stream = gating->stream},
                              }};
    struct order_model model;
    model_start(&model, &program);
    for (unsigned i = 0; i < 3; i++)
        ck_assert_int_eq(model_apply(&model, &program.steps[i]), LEGAL);
    ck_assert_int_eq(model_apply(&model, &program.steps[3]), gating->verdict);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("random programs");
    TCase *model = add_case(suite, "model", 60);
    tcase_add_loop_test(model, model_knows_what_orders_two_kernels, 0, COUNT(orderings));
    tcase_add_loop_test(model, model_knows_what_is_behind_a_gate, 0, COUNT(gatings));
    tcase_add_loop_test(model, every_kind_of_step_is_written, 0, 2);

    TCase *campaigns = add_case(suite, "campaigns", 900);
    tcase_add_test(campaigns, programs_agree_in_every_mode);
    if (test_stride() == 1)
        tcase_add_loop_test(campaigns, dropped_rule_is_found_and_shrunk, 0, COUNT(rules));
    return suite;
}
