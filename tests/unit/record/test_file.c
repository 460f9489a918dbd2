/* The record file, when things go wrong around it. */
#include "script.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MANY = 20000,
    THREADS = 4,
};

static void upload(void)
{
    script_call(facts_upload(), 0, US(1));
}

static void upload_many(void)
{
    for (int i = 0; i < MANY; i++)
        upload();
}

static void count_calls(void *sum, const struct record_event *event)
{
    *(uint64_t *)sum += event->calls;
}

static uint64_t calls_in_timeline(const struct report *report)
{
    uint64_t sum = 0;
    inputs_visit_events(report->processes.items[0], count_calls, &sum);
    return sum;
}

static void expect_one_message(const char *part)
{
    const char *messages = script_messages();
    ck_assert_msg(strstr(messages, part) && !strchr(messages, '\n')[1], "%s", messages);
}

static int in_child(void (*run)(void))
{
    pid_t child = fork();
    if (child == 0) {
        run();
        _exit(0);
    }
    int status = 0;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    return status;
}

START_TEST(the_timeline_is_capped_and_totals_are_not)
{
    setenv("ASYNCFILL_TIMELINE_MAX", "5000", 1);
    script_start();
    upload_many();
    const struct report *report = script_report("run.rec");
    ck_assert_uint_eq(report->sites.items[0]->cost.calls, MANY);
    ck_assert_uint_eq(report->sites.items[0]->bytes, MANY * sizeof(int));
    ck_assert_uint_eq(calls_in_timeline(report), 5000);
    ck_assert_uint_eq(report->dropped, MANY - 5000);
}

START_TEST(untimed_launches_are_all_in_the_timeline)
{
    script_start();
    for (int i = 0; i < 10 * MANY; i++)
        script_launch(LEGACY);
    const struct report *report = script_report("run.rec");
    ck_assert_uint_eq(calls_in_timeline(report), (uint64_t)10 * MANY);
    ck_assert_uint_lt(report->events, MANY);
}

START_TEST(a_failure_among_like_launches_is_counted_once)
{
    script_start();
    for (int i = 0; i < MANY; i++) {
        struct facts launch = facts_launch(LEGACY);
        launch.result = i % 1000 == 999;
        script_call(launch, 0, US(2));
    }
    const struct report *report = script_report("run.rec");
    const struct record *record = &report->processes.items[0]->record;
    uint64_t failed = 0;
    for (size_t i = 0; i < record->tallies.count; i++)
        failed +=
            record->tallies.items[i].flags & TALLY_FAILED ? record->tallies.items[i].calls : 0;
    ck_assert_uint_eq(failed, MANY / 1000);
    ck_assert(report->cost.calls == MANY && calls_in_timeline(report) == MANY);
}

static void die_in_a_call(void)
{
    script_start();
    upload_many();
    struct facts facts = facts_of(KIND_SYNC);
    facts.entry = "cuCtxSynchronize_v2";
    facts.frame = __builtin_frame_address(0);
    recorder_enter(&facts);
    raise(SIGKILL);
}

START_TEST(a_killed_process_leaves_everything)
{
    ck_assert_int_eq(in_child(die_in_a_call), SIGKILL);
    const struct report *report = script_report("run.rec");
    ck_assert_uint_eq(report->warnings.count, 0);
    ck_assert_uint_eq(calls_in_timeline(report), MANY);
    ck_assert_uint_eq(report->open_calls.count, 1);
    ck_assert_str_eq(report->open_calls.items[0].callsite->call, "cuCtxSynchronize");
}

/* Every path down it is a stack of its own. */
static __attribute__((noinline)) void branch(unsigned path, unsigned depth) /* NOLINT(*recursion) */
{
    if (!depth) {
        upload();
    } else if (path & 1) {
        __asm__ volatile("nop" ::: "memory");
        branch(path >> 1, depth - 1);
        __asm__ volatile("nop" ::: "memory");
    } else {
        branch(path >> 1, depth - 1);
    }
}

static void limit_file_size(rlim_t size)
{
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size}), 0);
}

START_TEST(running_out_of_room_costs_one_warning)
{
    limit_file_size(400 << 10);
    script_start();
    errno = EDOM;
    for (unsigned i = 0; i < MANY; i++)
        branch(i, 12);
    ck_assert_int_eq(errno, EDOM);
    expect_one_message("cannot write the record");
    const struct report *report = script_report("run.rec");
    ck_assert_uint_eq(report->cost.calls, MANY);
    ck_assert_uint_eq(calls_in_timeline(report) + report->dropped, MANY);
    ck_assert_ptr_nonnull(strstr(report->warnings.items[0], "full disk"));
}

START_TEST(no_room_at_all_leaves_an_empty_file)
{
    limit_file_size(4096);
    ck_assert(!script_start());
    expect_one_message("not recording");
    ck_assert_int_eq(access("run.rec", F_OK), 0);
}

START_TEST(too_many_stacks_keep_exact_totals_in_bounded_memory)
{
    struct rusage before;
    struct rusage after;
    getrusage(RUSAGE_SELF, &before);
    script_start();
    for (unsigned i = 0; i < 1 << 17; i++)
        branch(i, 17);
    getrusage(RUSAGE_SELF, &after);
    ck_assert_int_lt(after.ru_maxrss - before.ru_maxrss, 64 << 10);
    ck_assert_uint_eq(script_report("run.rec")->cost.calls, 1 << 17);
}

static const struct {
    const char *pattern, *path, *message;
} paths[] = {
    {"a-%r-%q{JOB}-%%.rec", "a-7-x y-%.rec", NULL},
    {"new/%r/b", "new/7/b", NULL},
    {"c%q{UNSET}", "c", "UNSET, which is not set"},
    {"d%z%", "d%z%", "keeping %z"},
    {"e%q{JOB", "e%q{JOB", "keeping %q"},
    {"/dev/null/f", NULL, "cannot create the record /dev/null/f: Not a directory"},
    {"%q{LONG}", NULL, "File name too long"},
};

START_TEST(patterns_are_expanded)
{
    setenv("SLURM_PROCID", "0", 1);
    setenv("PMI_RANK", "7", 1);
    setenv("JOB", "x y", 1);
    setenv("LONG", pool_format("%9000d", 1), 1);
    setenv("ASYNCFILL_OUTPUT", paths[_i].pattern, 1);
    ck_assert_int_eq(script_start(), paths[_i].path != NULL);
    if (paths[_i].message)
        expect_one_message(paths[_i].message);
    if (paths[_i].path)
        ck_assert_str_eq(script_report(paths[_i].path)->processes.items[0]->name, "rank 7");
}

START_TEST(a_folder_gets_a_name_from_the_host_and_process)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    setenv("ASYNCFILL_OUTPUT", "out/", 1);
    script_start();
    ck_assert_int_eq(access(pool_format("out/asyncfill.%s.%d.rec", host, getpid()), F_OK), 0);
}

START_TEST(a_forked_child_writes_a_file_of_its_own)
{
    script_start();
    upload();
    for (int calls = 0; calls < 2; calls++) {
        pid_t child = fork();
        if (child == 0) {
            recorder_forked();
            if (calls)
                upload_many();
            recorder_finish();
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
    const struct recorded_process *parent = script_report("run.rec")->processes.items[0];
    ck_assert_uint_eq(parent->cost.calls, 1);
    ck_assert_uint_eq(parent->record.header.flags, 0);
    ck_assert_uint_eq(script_report(".")->processes.count, 2);
    ck_assert_uint_eq(script_report(".")->cost.calls, MANY + 1);
}

START_TEST(a_descriptor_that_the_program_reuses_is_left_alone)
{
    script_start();
    int theirs = open("theirs", O_RDWR | O_CREAT, 0600);
    for (int file = theirs + 1; file < 256; file++)
        if (fcntl(file, F_GETFD) == FD_CLOEXEC)
            dup2(theirs, file);
    upload_many();
    ck_assert_int_eq(lseek(theirs, 0, SEEK_END), 0);
    ck_assert_uint_eq(calls_in_timeline(script_report("run.rec")), MANY);
}

static void *run_thread(void *many)
{
    if (many)
        upload_many();
    else
        upload();
    return NULL;
}

START_TEST(threads_lose_no_call_and_give_their_slots_back)
{
    script_start();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_thread, threads);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 500; i++) {
        pthread_create(threads, NULL, run_thread, NULL);
        pthread_join(*threads, NULL);
    }
    const struct report *report = script_report("run.rec");
    ck_assert_uint_eq(report->cost.calls, THREADS * MANY + 500);
    ck_assert_uint_eq(calls_in_timeline(report), THREADS * MANY + 500);
    ck_assert_uint_lt(report->processes.items[0]->record.threads.count, 100);
}

static bool excluded;

static void upload_for_plugin(void)
{
    excluded = script_call(facts_upload(), 0, US(1));
}

static void run_plugins(bool second_excluded)
{
    for (int i = 0; i < 4; i++) {
        void *plugin = dlopen(
            build_path(i % 2 ? "tests/record/second.so" : "tests/record/first.so"), RTLD_NOW);
        ck_assert_ptr_nonnull(plugin);
        for (int k = 0; k < 3; k++)
            ((void (*)(void (*)(void)))dlsym(plugin, "plugin_run"))(upload_for_plugin);
        ck_assert_int_eq(excluded, second_excluded && i % 2);
        dlclose(plugin);
    }
}

START_TEST(a_library_at_an_unloaded_ones_address_is_told_apart)
{
    script_start();
    run_plugins(false);
    const struct recorded_process *process = script_report("run.rec")->processes.items[0];
    uint64_t calls[2] = {0};
    for (size_t i = 0; i < process->record.tallies.count; i++) {
        const struct frames *frames = &process->labels[i].callsite->frames;
        if (frames->count > 1)
            calls[strcmp(frames->items[1].function.brief, "second") == 0] +=
                process->record.tallies.items[i].calls;
    }
    ck_assert(calls[0] == 6 && calls[1] == 6);
}

static void exclude(const char *patterns)
{
    FILE *file = fopen("excluded", "w");
    ck_assert(file && fputs(patterns, file) >= 0 && fclose(file) == 0);
    setenv("ASYNCFILL_EXCLUDE", "excluded", 1);
    setenv("ASYNCFILL_OUTPUT", "", 1);
    ck_assert(script_start());
}

START_TEST(modules_and_kinds_are_excluded_without_a_record)
{
    exclude("module:second.so\nkind:blocking-memset\n");
    run_plugins(true);
    ck_assert(script_call(facts_memset(), 0, 0));
    ck_assert(!script_call(facts_upload(), 0, 0));
    ck_assert_str_eq(script_messages(), "");
}

START_TEST(an_exclusion_that_cannot_be_placed_applies_everywhere)
{
    exclude(_i ? "function:solve\n" : "\nnonsense\n");
    ck_assert(script_call(facts_upload(), 0, 0));
    expect_one_message(_i ? "asyncfill run --exclude" : "line 2");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("record file");
    TCase *tests = script_case(suite, "file");
    tcase_add_test(tests, the_timeline_is_capped_and_totals_are_not);
    tcase_add_test(tests, untimed_launches_are_all_in_the_timeline);
    tcase_add_test(tests, a_failure_among_like_launches_is_counted_once);
    tcase_add_test(tests, a_killed_process_leaves_everything);
    tcase_add_test(tests, running_out_of_room_costs_one_warning);
    tcase_add_test(tests, no_room_at_all_leaves_an_empty_file);
    tcase_add_test(tests, too_many_stacks_keep_exact_totals_in_bounded_memory);
    tcase_add_loop_test(tests, patterns_are_expanded, 0, COUNT(paths));
    tcase_add_test(tests, a_folder_gets_a_name_from_the_host_and_process);
    tcase_add_test(tests, a_forked_child_writes_a_file_of_its_own);
    tcase_add_test(tests, a_descriptor_that_the_program_reuses_is_left_alone);
    tcase_add_test(tests, threads_lose_no_call_and_give_their_slots_back);
    tcase_add_test(tests, a_library_at_an_unloaded_ones_address_is_told_apart);
    tcase_add_test(tests, modules_and_kinds_are_excluded_without_a_record);
    tcase_add_loop_test(tests, an_exclusion_that_cannot_be_placed_applies_everywhere, 0, 2);
    return suite;
}
