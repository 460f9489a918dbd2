/* Which writes race with a use in a non-blocking stream. */
#include "script.h"

#include <string.h>

enum {
    OTHER = NON_BLOCKING + 1
};

/* A letter for each call.
 *   In the legacy stream: m memset, a async memset, r rewritten memset, u pageable upload, p pinned
 *     upload, d download, k kernel, e event record, L synchronise.
 *   In a blocking stream: b kernel, B synchronise.
 *   In the non-blocking stream: K kernel, S kernel on another slice, X kernel on another buffer,
 *     C copy, W wait for the event, N synchronise. In a second one: w wait, o event record.
 *   On the host: D device synchronise, R a skipped one, f free, E event synchronise, Q event query,
 *     q one that is not ready. */
static const struct {
    const char *calls;
    uint64_t races;
} programs[] = {
    {"mK", 1},   {"uK", 1},   {"mC", 1},   {"mKK", 1},  {"mKmK", 2}, {"Km", 0},
    {"pK", 0},   {"aK", 0},   {"mk", 0},   {"mbK", 1},  {"mDK", 0},  {"mLK", 0},
    {"mdK", 0},  {"mfK", 0},  {"mNK", 1},  {"mbBK", 0}, {"bmBK", 1}, {"meWK", 0},
    {"emWK", 1}, {"meEK", 0}, {"emEK", 1}, {"meQK", 0}, {"meqK", 1}, {"mewoWK", 0},
    {"moWK", 1}, {"mSK", 1},  {"mS", 0},   {"mX", 0},   {"rK", 1},   {"mRK", 0},
};

static struct facts with_event(struct facts facts)
{
    facts.object = 0xe0;
    return facts;
}

static struct facts launch_using(const struct use *use)
{
    struct facts facts = facts_launch(NON_BLOCKING);
    facts.uses = use;
    return facts;
}

static struct facts wait_of(char letter)
{
    struct facts facts = with_event(facts_of(letter == 'E' ? KIND_SYNC : KIND_QUERY));
    switch (letter) {
    case 'D':
        return facts_of(KIND_SYNC);
    case 'R': /* a skipped wait still orders */
        facts = facts_of(KIND_SYNC);
        facts.reason = REASON_REWRITTEN;
        return facts;
    case 'L':
        return facts_in(KIND_SYNC, LEGACY);
    case 'B':
        return facts_in(KIND_SYNC, 1);
    case 'N':
        return facts_in(KIND_SYNC, NON_BLOCKING);
    case 'W':
        return with_event(facts_in(KIND_EVENT_WAIT, NON_BLOCKING));
    case 'w':
        return with_event(facts_in(KIND_EVENT_WAIT, OTHER));
    default:
        facts.result = letter == 'q'; /* not ready */
        return facts;
    }
}

static struct facts transfer_of(char letter)
{
    struct facts facts = strchr("mar", letter) ? facts_memset() : facts_upload();
    facts.async = letter == 'a' || letter == 'C';
    facts.reason = letter == 'r' ? REASON_REWRITTEN : REASON_NONE;
    if (letter == 'p')
        facts.src_memory = MEMORY_PINNED;
    if (letter == 'd' || letter == 'C') {
        facts.kind = KIND_DOWNLOAD;
        facts.dst_memory = MEMORY_PINNED;
    }
    if (letter == 'C') {
        facts.stream = NON_BLOCKING;
        facts.stream_kind = STREAM_NON_BLOCKING;
        facts.uses = facts_launch(LEGACY).uses;
        facts.use_count = 1;
    }
    if (letter == 'f')
        facts.kind = KIND_FREE;
    return facts;
}

static struct facts call_of(char letter)
{
    static const struct use slice = {BUFFER, BUFFER + BUFFER_SIZE, BUFFER, BUFFER + 64};
    static const struct use elsewhere = {1, BUFFER, 1, 1};
    switch (letter) {
    case 'K':
        return facts_launch(NON_BLOCKING);
    case 'k':
        return facts_launch(LEGACY);
    case 'b':
        return facts_launch(1);
    case 'S':
        return launch_using(&slice);
    case 'X':
        return launch_using(&elsewhere);
    case 'e':
        return with_event(facts_in(KIND_EVENT_RECORD, LEGACY));
    case 'o':
        return with_event(facts_in(KIND_EVENT_RECORD, OTHER));
    default:
        return strchr("marupdfC", letter) ? transfer_of(letter) : wait_of(letter);
    }
}

START_TEST(races_are_counted)
{
    script_start();
    for (const char *letter = programs[_i].calls; *letter; letter++) {
        struct facts facts = call_of(*letter);
        if (facts.kind == KIND_LAUNCH && !recorder_wants_uses())
            facts.use_count = 0;
        script_call(facts, 0, US(2));
    }
    uint64_t races = script_report("run.rec")->races;
    ck_assert_msg(races == programs[_i].races, "%s: %d races", programs[_i].calls, (int)races);
}

START_TEST(a_race_is_seen_late_in_a_run_of_launches)
{
    script_start();
    script_call(facts_memset(), 0, 0);
    for (int i = 0; i < 100; i++)
        script_call(call_of(i == 90 ? 'K' : 'X'), 0, US(2));
    ck_assert_uint_eq(script_report("run.rec")->races, 1);
}

START_TEST(a_race_names_both_lines)
{
    script_start();
    script_call(facts_memset(), 0, 0);
    script_call(facts_launch(OTHER), 0, 0);
    const struct site *site = script_report("run.rec")->sites.items[0];
    ck_assert_uint_eq(site->callsite->frames.items[site->callsite->user].line, __LINE__ - 3);
    ck_assert_uint_eq(site->racing->frames.items[site->racing->user].line, __LINE__ - 3);
    ck_assert_uint_eq(site->racing_stream, OTHER);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("missing order");
    TCase *tests = script_case(suite, "order");
    tcase_add_loop_test(tests, races_are_counted, 0, COUNT(programs));
    tcase_add_test(tests, a_race_is_seen_late_in_a_run_of_launches);
    tcase_add_test(tests, a_race_names_both_lines);
    return suite;
}
