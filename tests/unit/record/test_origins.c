/* One call site whose calls differ: in their outcomes, what they release and what they launch. */
#include "script.h"

#include "base/driver.h"
#include "record/kernel_names.h"
#include "record/ranges.h"
#include "record/tallies.h"

#include <stdlib.h>

enum {
    MANY = 20000,
    OUTCOMES = 4,
};

/* Each outcome has a kind of memory and a size of its own. */
static void upload_with(unsigned outcome)
{
    struct facts facts = facts_upload();
    facts.dst_memory = (enum memory_kind)outcome;
    facts.bytes = outcome + 1;
    script_call(facts, 0, US(1));
}

static void expect_own_tally(void *record, const struct record_event *event)
{
    const struct record_tally *tallies = ((const struct record *)record)->tallies.items;
    ck_assert_uint_eq(event->bytes, tallies[event->tally - 1].dst_memory + 1U);
}

START_TEST(outcomes_in_turn_at_one_site_keep_their_own_totals_and_votes)
{
    script_start();
    ck_assert(ranges_prepare());
    uint64_t calls[OUTCOMES] = {0};
    unsigned seed = 1;
    /* Volatile, or an optimiser splits the loop and makes two sites of one. */
    for (volatile unsigned i = 0; i < MANY; i++) {
        unsigned outcome = (unsigned)rand_r(&seed) % OUTCOMES;
        calls[outcome]++;
        ranges_push(NULL, ranges_name(i < MANY * 2 / 3 ? pool_format("%u", outcome) : "late"));
        upload_with(outcome);
        ranges_pop(NULL);
    }
    struct recorded_process *process = script_report("run.rec")->processes.items[0];
    struct record *record = &process->record;
    ck_assert_uint_eq(record->tallies.count, KIND_COUNT + OUTCOMES);
    for (size_t i = KIND_COUNT; i < record->tallies.count; i++) {
        const struct record_tally *tally = &record->tallies.items[i];
        ck_assert_uint_eq(tally->calls, calls[tally->dst_memory]);
        ck_assert_str_eq(reader_text(record, tally->range), pool_format("%u", tally->dst_memory));
    }
    inputs_visit_events(process, expect_own_tally, record);
}

START_TEST(one_sites_releases_are_told_apart_by_what_acquired)
{
    static const char *const entries[] = {"cuMemAlloc_v2", "cuMemAllocManaged"};
    script_start();
    for (volatile unsigned i = 0; i < MANY; i++) {
        uint64_t address = BUFFER;
        struct facts facts = facts_of(KIND_OTHER);
        facts.entry = entries[i % 2];
        facts.arguments = &(uint64_t){(uintptr_t)&address};
        script_call(facts, 0, US(1));
        facts.entry = "cuMemFree_v2";
        facts.arguments = &address;
        script_call(facts, 0, US(1));
    }
    const struct record *record = &script_report("run.rec")->processes.items[0]->record;
    ck_assert_uint_eq(record->tallies.count, KIND_COUNT + 2 * COUNT(entries));
    for (size_t i = KIND_COUNT; i < record->tallies.count; i += 2) {
        const struct record_tally *pair = &record->tallies.items[i];
        ck_assert_uint_eq(pair[1].acquired, pair[0].stack);
        ck_assert_uint_eq(pair[1].calls, MANY / 2);
    }
}

static const struct turn {
    uint64_t function;
    const char *symbol; /* NULL if the driver has none */
    bool follows_unload, is_refused;
} turns[] = {
    {.function = 1, .symbol = "scale"},
    {.function = 1, .symbol = "scale"},
    {.function = 2, .is_refused = true},
    {.function = 2, .symbol = "shift"},
    {.function = 1, .symbol = "scale"},
    {.function = 3},
    {.function = 2, .symbol = "shift"},
    {.function = 0, .is_refused = true},
    {.function = 2, .symbol = "blur", .follows_unload = true},
    {.function = 2, .symbol = "blur"},
    {.function = 1, .symbol = "shift"},
};

static const struct turn *turn;

static unsigned names_asked;

static CUresult get_parameter(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    *offset = *size = index;
    return function ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult get_name(const char **name, CUfunction function)
{
    ck_assert_uint_eq((uintptr_t)function, turn->function);
    names_asked++;
    *name = turn->symbol;
    return CUDA_SUCCESS;
}

static void expect_symbol(void *record, const struct record_event *event)
{
    ck_assert_str_eq(reader_text(record, event->kernel), turn->symbol ? turn->symbol : "");
    turn++;
}

START_TEST(each_of_one_sites_launches_has_its_own_kernels_name)
{
    script_start();
    driver.function_parameter = get_parameter;
    driver.function_name = get_name;
    for (turn = turns; turn < turns + COUNT(turns); turn++) {
        if (turn->follows_unload)
            kernel_names_forget();
        struct facts launch = facts_launch(LEGACY);
        launch.object = turn->function;
        launch.result = turn->is_refused;
        script_call(launch, 0, US(2));
    }
    ck_assert_uint_eq(names_asked, 5); /* once for each handle, and for two of them again */
    struct recorded_process *process = script_report("run.rec")->processes.items[0];
    turn = turns;
    inputs_visit_events(process, expect_symbol, &process->record);
    ck_assert_ptr_eq(turn, turns + COUNT(turns));
}

START_TEST(a_site_keeps_its_tallies_once_there_is_no_room_for_more)
{
    script_start();
    struct facts facts = facts_upload();
    uint64_t mixed = 0;
    for (uint32_t i = 0; i < 2 * OUTCOMES * MANY; i++) {
        uint32_t acquired = i / MANY % OUTCOMES;
        struct origin *origin = tallies_origin(facts.entry, &(uint64_t){i % MANY}, 1);
        const struct record_tally *totals = tallies_count(origin, &facts, 0, acquired, 1)->totals;
        if (totals->flags & TALLY_MIXED)
            ck_assert(acquired == OUTCOMES - 1 && totals->calls == ++mixed);
        else
            ck_assert(totals->stack == origin->stack && totals->acquired == acquired &&
                      totals->calls == 1 + i / (OUTCOMES * MANY));
    }
    ck_assert_uint_eq(mixed, (uint64_t)2 * (OUTCOMES * MANY - 65536));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("origins");
    TCase *tests = script_case(suite, "origins");
    tcase_add_test(tests, outcomes_in_turn_at_one_site_keep_their_own_totals_and_votes);
    tcase_add_test(tests, one_sites_releases_are_told_apart_by_what_acquired);
    tcase_add_test(tests, each_of_one_sites_launches_has_its_own_kernels_name);
    tcase_add_test(tests, a_site_keeps_its_tallies_once_there_is_no_room_for_more);
    return suite;
}
