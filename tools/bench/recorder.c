/* A worker that feeds the recorder made-up calls, so that it needs no GPU. */
#include "protocol/serve.h"

#include "base/clock.h"
#include "base/options.h"
#include "record/recorder.h"

enum {
    RUNTIME_FRAMES = 6
};

static const struct facts launch = {.entry = "cuLaunchKernel",
                                    .kind = KIND_LAUNCH,
                                    .effect = EFFECT_SUBMITS,
                                    .stream_kind = STREAM_LEGACY,
                                    .context = 1,
                                    .object = 1};
static const struct facts upload = {.entry = "cuMemcpyHtoD_v2",
                                    .kind = KIND_UPLOAD,
                                    .effect = EFFECT_SUBMITS,
                                    .stream_kind = STREAM_LEGACY,
                                    .context = 1,
                                    .bytes = sizeof(int),
                                    .dst_memory = MEMORY_DEVICE,
                                    .src_memory = MEMORY_PAGEABLE};
static const struct facts idle_sync = {.entry = "cuCtxSynchronize",
                                       .kind = KIND_SYNC,
                                       .effect = EFFECT_WAITS,
                                       .context = 1,
                                       .needless = true};

static bool recording;

static __attribute__((noinline)) void hook(struct facts facts, enum reason outcome)
{
    bool timed = facts.kind != KIND_LAUNCH;
    facts.frame = __builtin_frame_address(0);
    facts.start = timed ? clock_ns() : 0;
    if (recording)
        recorder_enter(&facts);
    facts.reason = outcome;
    facts.end = timed ? clock_ns() : 0;
    if (recording)
        recorder_leave(&facts);
}

/* NOLINTNEXTLINE(misc-no-recursion): it stands for the runtime's frames */
static __attribute__((noinline)) void call(const struct facts *facts, enum reason outcome,
                                           unsigned frames)
{
    if (frames)
        call(facts, outcome, frames - 1);
    else
        hook(*facts, outcome);
    __asm__ volatile(""); /* no tail call */
}

/* Replies with the nanoseconds of an iteration, and the MiB that the process grew by. */
static void answer(const struct request *asked)
{
    bool copies = strcmp(asked->row, "copy") == 0;
    bool syncs = strcmp(asked->row, "idle-sync") == 0;
    if (!copies && !syncs && strcmp(asked->row, "launch") != 0)
        errx(EXIT_FAILURE, "nothing is called '%s'", asked->row);
    enum reason outcome = strcmp(asked->variant, "rewritten") == 0 ? REASON_REWRITTEN : REASON_NONE;
    size_t count = asked->numbers[0];
    double resident = resident_mib();
    double start = now_us();
    for (size_t i = 0; i < count; i++) {
        if (copies)
            call(&upload, outcome, RUNTIME_FRAMES);
        call(syncs ? &idle_sync : &launch, REASON_NONE, RUNTIME_FRAMES);
    }
    double took_us = now_us() - start;
    printf("@ 0 %.2f %.2f\n", took_us * 1e3 / (double)count, resident_mib() - resident);
}

int main(void)
{
    options_load(environ);
    recording = recorder_start();
    if (getenv("ASYNCFILL_OUTPUT") && !recording)
        errx(EXIT_FAILURE, "the record could not be started");
    serve_ready();
    for (struct request asked; serve_next(&asked);)
        answer(&asked);
    recorder_finish();
    return EXIT_SUCCESS;
}
