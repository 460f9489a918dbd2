#include "system/random/campaign.h"

#include "harness/launch.h"
#include "system/random/feature.h"
#include "system/random/generate.h"
#include "system/random/shrink.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    GPU_JOBS = 5 /* more would only queue for time slices */
};

struct progress {
    struct campaign *campaign;
    pthread_mutex_t lock;
    uint64_t next;
};

static bool take_batch(struct progress *progress, struct batch *batch)
{
    const struct campaign *campaign = progress->campaign;
    unsigned size = batch_size(campaign->gpu);
    pthread_mutex_lock(&progress->lock);
    uint64_t left = campaign->first + campaign->count - progress->next;
    uint64_t room = size - progress->next % size;
    *batch = (struct batch){.gpu = campaign->gpu,
                            .dropped_rule = campaign->dropped_rule,
                            .first = progress->next,
                            .count = (unsigned)(left < room ? left : room),
                            .steps = ~(step_set)0};
    progress->next += batch->count;
    bool taken = left > 0 && campaign->failures < campaign->failures_max;
    pthread_mutex_unlock(&progress->lock);
    return taken;
}

static void enter(struct progress *progress, const struct batch *batch,
                  const struct batch_result *outcome)
{
    struct campaign *campaign = progress->campaign;
    pthread_mutex_lock(&progress->lock);
    if (batch->unlogged)
        campaign->unlogged += outcome->tally.programs;
    else
        tally_add(&campaign->tallies[batch->mode], &outcome->tally);
    if (campaign->gpu)
        fprintf(campaign->report, "%s: %" PRIu64 " programs ran from seed %" PRIu64 "\n",
                run_mode_names[batch->mode], outcome->tally.programs, batch->first);
    if (outcome->failure && campaign->failures++ < campaign->failures_max) {
        unsigned steps = shrink_and_print(*batch, outcome, campaign->report);
        if (steps < campaign->shortest_failure)
            campaign->shortest_failure = steps;
    }
    pthread_mutex_unlock(&progress->lock);
}

static void run_beside(struct progress *progress, const struct batch *batch,
                       const struct batch_result *bare)
{
    struct batch_result outcome = batch_run(batch, bare);
    enter(progress, batch, &outcome);
    outcome_free(&outcome);
}

/* The log of calls turns most fast paths off, and each of those has to submit held work. */
static void run_unlogged(struct progress *progress, struct batch batch,
                         const struct batch_result *bare)
{
    static const enum run_mode modes[] = {RUN_SAFE, RUN_OVERLAP, RUN_SAFE, RUN_SAFE, RUN_FORCE};
    batch.mode = modes[batch.first / batch_size(batch.gpu) / 3 % 5];
    batch.unlogged = true;
    run_beside(progress, &batch, bare);
}

static void *work(void *progress)
{
    struct batch batch;
    while (take_batch(progress, &batch)) {
        struct batch_result bare = batch_run(&batch, NULL);
        enter(progress, &batch, &bare);
        enum run_mode first =
            batch.dropped_rule ? RUN_SAFE : RUN_OFF; /* only rewrites have rules */
        for (batch.mode = first; batch.mode < RUN_MODES && !bare.failure; batch.mode++)
            run_beside(progress, &batch, &bare);
        if (batch_holding(batch.first, batch.gpu).delay_us && !bare.failure && !batch.dropped_rule)
            run_unlogged(progress, batch, &bare);
        outcome_free(&bare);
    }
    return NULL;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void print_parts(const struct campaign *campaign)
{
    fprintf(campaign->report, "  %-42s", "programs with a rewrite of");
    for (enum run_mode mode = RUN_SAFE; mode < RUN_MODES; mode++)
        fprintf(campaign->report, "%8s", run_mode_names[mode]);
    for (enum part part = 0; part < PARTS; part++) {
        fprintf(campaign->report, "\n  %-42s", part_types[part].label);
        for (enum run_mode mode = RUN_SAFE; mode < RUN_MODES; mode++) {
            const struct batch_counts *tally = &campaign->tallies[mode];
            fprintf(campaign->report, "%7.1f%%", percent(tally->parts[part], tally->programs));
        }
    }
    fputs(campaign->tallies[RUN_SAFE].had_one_core ? "\n  Staging needs a second core.\n" : "\n",
          campaign->report);
}

static void print_held(const struct campaign *campaign)
{
    fprintf(campaign->report, "  %-8s %10s %14s %10s %20s %16s\n", "batched", "programs",
            "with a graph", "launches", "memsets and copies", "nodes in graphs");
    for (enum run_mode mode = RUN_SAFE; mode < RUN_MODES; mode++) {
        const struct batch_counts *tally = &campaign->tallies[mode];
        const struct held_counts *calls = &tally->calls;
        fprintf(campaign->report, "  %-8s %9.1f%% %13.1f%% %9.1f%% %19.1f%% %15.1f%%\n",
                run_mode_names[mode], percent(tally->held, tally->programs),
                percent(tally->graphed, tally->programs),
                percent(calls->launches_held, calls->launches),
                percent(calls->writes_held, calls->writes),
                percent(calls->nodes_in_graphs, calls->nodes));
    }
    fprintf(campaign->report, "  %" PRIu64 " ran again with batching on and no log of calls\n",
            campaign->unlogged);
}

static void print_tallies(const struct campaign *campaign, double seconds)
{
    fprintf(campaign->report,
            "%" PRIu64 " programs from seed %" PRIu64 " on %s: %u failures, %.0f s\n",
            campaign->tallies[RUN_BARE].programs, campaign->first,
            campaign->gpu ? "a GPU" : "the simulated driver", campaign->failures, seconds);
    for (enum run_mode mode = RUN_OFF; mode < RUN_MODES; mode++) {
        const struct batch_counts *tally = &campaign->tallies[mode];
        fprintf(campaign->report, "  %-8s %8" PRIu64 " ran", run_mode_names[mode], tally->programs);
        if (mode >= RUN_SAFE)
            fprintf(campaign->report, ", %5.1f%% with a rewrite, %5.1f%% with a barrier dropped",
                    percent(tally->rewritten, tally->programs),
                    percent(tally->routed, tally->programs));
        fputc('\n', campaign->report);
    }
    print_held(campaign);
    print_parts(campaign);
}

void campaign_run(struct campaign *campaign)
{
    struct progress progress = {campaign, PTHREAD_MUTEX_INITIALIZER, campaign->first};
    unsigned jobs = campaign->gpu ? GPU_JOBS : (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    campaign->shortest_failure = STEPS_MAX;
    time_t start = time(NULL);
    in_parallel(campaign->jobs ? campaign->jobs : jobs, work, &progress);
    print_tallies(campaign, difftime(time(NULL), start));
}
