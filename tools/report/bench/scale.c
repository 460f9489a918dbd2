/* Feeds the recorder made-up calls, with no driver behind them, and times reports on the result. */
#include "diagnosis.h"

#include "base/clock.h"
#include "base/options.h"
#include "bench/statistics.h"
#include "common/pool.h"
#include "record/recorder.h"
#include "report/commands.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLION 1000000UL

enum {
    RUNTIME_FRAMES = 6,
    RANKS = 256,
    CALLS_PER_RANK = 1000,
    REPORT_TRIES = 3,
};

static bool recording;
static enum reason outcome; /* of the copies */

static __attribute__((noinline)) void hook(enum kind kind)
{
    bool copy = kind == KIND_UPLOAD;
    struct facts facts = {
        .entry = copy ? "cuMemcpyHtoD_v2" : "cuLaunchKernel",
        .frame = __builtin_frame_address(0),
        .kind = kind,
        .stream_kind = STREAM_LEGACY,
        .context = 1,
        .object = !copy,
        .bytes = copy ? sizeof(int) : 0,
        .dst_memory = copy ? MEMORY_DEVICE : MEMORY_NONE,
        .src_memory = copy ? MEMORY_PAGEABLE : MEMORY_NONE,
        .start = copy ? clock_ns() : 0,
    };
    if (recording)
        recorder_enter(&facts);
    facts.reason = copy ? outcome : REASON_NONE;
    facts.end = copy ? clock_ns() : 0;
    if (recording)
        recorder_leave(&facts);
}

/* NOLINTNEXTLINE(misc-no-recursion): it stands for the runtime's frames */
static __attribute__((noinline)) void call(enum kind kind, unsigned frames)
{
    if (frames)
        call(kind, frames - 1);
    else
        hook(kind);
    __asm__ volatile(""); /* no tail call */
}

struct load {
    const char *output; /* NULL for no record */
    unsigned long calls;
    bool copies, uncapped;
    unsigned rank;
};

static _Noreturn void make_calls(const struct load *load)
{
    setenv("ASYNCFILL_OUTPUT", load->output ? load->output : "", 1);
    setenv("ASYNCFILL_TIMELINE_MAX", load->uncapped ? "100000000" : "", 1);
    setenv("OMPI_COMM_WORLD_RANK", pool_format("%u", load->rank), 1);
    options_load(environ);
    recording = recorder_start();
    for (unsigned long i = 0; i < load->calls; i += 2) {
        call(load->copies ? KIND_UPLOAD : KIND_LAUNCH, RUNTIME_FRAMES);
        call(KIND_LAUNCH, RUNTIME_FRAMES);
    }
    recorder_finish();
    _exit(load->output && !recording);
}

/* Exits if the child fails. */
static struct rusage run_load(const struct load *load)
{
    pid_t child = fork();
    if (child == 0)
        make_calls(load);
    int status = 1;
    struct rusage usage = {0};
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0)
        exit(EXIT_FAILURE);
    return usage;
}

static double nanoseconds_used(struct rusage usage)
{
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

static void print_cost(const struct bench *bench, const char *what, bool copies)
{
    static struct samples costs;
    costs.count = 0;
    for (unsigned round = 0; round < bench->rounds; round++) {
        struct load load = {.calls = MILLION / 2, .copies = copies};
        double without = nanoseconds_used(run_load(&load));
        load.output = pool_format("%s/cost.rec", bench->records);
        samples_add(&costs, (nanoseconds_used(run_load(&load)) - without) / (double)load.calls);
        unlink(load.output);
    }
    printf("| %s | %.0f ns |\n", what, samples_median(&costs) * (copies ? 2 : 1));
}

bool scale_cost(const struct bench *bench)
{
    puts("| Recorded | Processor time |\n|---|---|");
    print_cost(bench, "A launch among launches", false);
    print_cost(bench, "A blocking copy and a launch", true);
    outcome = REASON_REWRITTEN;
    print_cost(bench, "A rewritten copy and a launch", true);
    return true;
}

static void print_memory(const struct bench *bench)
{
    struct load load = {.calls = 2, .copies = true};
    long without = run_load(&load).ru_maxrss;
    load.calls = 10 * MILLION;
    load.output = pool_format("%s/memory/", bench->records);
    printf("| Peak memory added by recording 10 million calls | %.1f MiB |\n",
           (double)(run_load(&load).ru_maxrss - without) / 1024);
}

/* The least of a few tries, or a negative time if the report fails. It releases the pool. */
static double time_report(const struct bench *bench, const char *folder, char *format)
{
    double least = 0;
    for (unsigned i = 0; i < REPORT_TRIES; i++) {
        char *path = pool_format("%s/%s", bench->records, folder);
        char *argv[] = {"report", "--output=/dev/null", "--format", format, path};
        uint64_t start = clock_ns();
        if (report_command(sizeof argv / sizeof *argv, argv) != REPORT_OK)
            return -1;
        double seconds = (double)(clock_ns() - start) / 1e9;
        least = i == 0 || seconds < least ? seconds : least;
    }
    return least;
}

static bool print_reports(const struct bench *bench, const char *what, const char *small,
                          const char *large)
{
    static char *const formats[] = {"text", "json", "html", "trace"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        double once = time_report(bench, small, formats[i]);
        double tenfold = time_report(bench, large, formats[i]);
        if (once < 0 || tenfold < 0)
            return false;
        printf("| Report on %s, %s; ten times as many | %.3f s; %.3f s (%.1fx) |\n", what,
               formats[i], once, tenfold, tenfold / once);
    }
    return true;
}

static void make_run(const struct bench *bench, const char *folder, unsigned ranks,
                     unsigned long calls)
{
    const char *output = pool_format("%s/%s/%%r.rec", bench->records, folder);
    for (unsigned rank = 0; rank < ranks; rank++)
        run_load(&(struct load){output, calls, true, true, rank});
}

bool scale_measure(const struct bench *bench)
{
    puts("| Measure | Result |\n|---|---|");
    print_memory(bench);
    fflush(stdout);
    make_run(bench, "events", 1, MILLION);
    make_run(bench, "more-events", 1, 10 * MILLION);
    make_run(bench, "ranks", RANKS, CALLS_PER_RANK);
    make_run(bench, "more-ranks", 10 * RANKS, CALLS_PER_RANK);
    return print_reports(bench, "1 million events", "events", "more-events") &&
           print_reports(bench, "256 ranks", "ranks", "more-ranks");
}
