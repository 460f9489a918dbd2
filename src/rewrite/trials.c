#include "rewrite/trials.h"

#include "base/clock.h"
#include "base/cores.h"
#include "base/options.h"
#include "rewrite/chains.h"

#include <limits.h>

enum {
    /* In calls. */
    WINDOW = 256,
    SAMPLE = 64, /* enough to tell that held calls are left to the timer */
    REST_MOST = 1 << 18,
    /* In windows. One may hold a pause or a build, so it takes two to decide anything. */
    DECISIVE = 2,
    LASTING = 16,      /* a gain that lasted so long is soon tried again */
    STALE_FROM = 1024, /* the program may have changed since it was timed direct */

    SLOW_CALL_NS = 12000, /* calls so far apart are not what holds the program back */
    GAIN_PERCENT = 8
};

struct trial {
    enum {
        PHASE_NEW,
        PHASE_RESTING,
        PHASE_TIMING, /* direct calls */
        PHASE_SAMPLING,
        PHASE_HOLDING
    } phase;
    unsigned rest;          /* the length of the next one */
    unsigned windows;       /* that have ended in this phase */
    unsigned losses;        /* in a row */
    unsigned calls, joined; /* in this window, and of those, the ones that joined a run */
    uint64_t began, direct_ns;
};

THREAD_LOCAL unsigned trials_direct;
static THREAD_LOCAL struct trial trial;

static void rest(void)
{
    trial.phase = PHASE_RESTING;
    trials_direct = trial.rest;
    trial.rest = trial.rest < REST_MOST / 4 ? trial.rest * 4 : REST_MOST;
}

static void rest_briefly(void)
{
    trial.rest = (unsigned)option(OPTION_BATCH_AFTER);
    rest();
}

/* The timer needs a core of its own, or it would wait for a host that spins. */
static bool is_worth_trying(void)
{
    struct core_set cores;
    return trial.direct_ns < (uint64_t)WINDOW * SLOW_CALL_NS && cores_usable(&cores) > 1 &&
           !process_has(PROCESS_UNBATCHABLE) && !process_has_stopped();
}

static void time_direct(uint64_t took)
{
    if (trial.phase == PHASE_RESTING) {
        trial.phase = PHASE_TIMING;
        trial.windows = 0;
    } else if (!trial.windows++ || took < trial.direct_ns) {
        trial.direct_ns = took;
    }
    if (trial.windows < DECISIVE)
        trials_direct = WINDOW - 1;
    else if (is_worth_trying())
        trial.phase = PHASE_SAMPLING;
    else
        rest();
}

static void time_held(uint64_t took)
{
    bool has_runs = trial.joined >= trial.calls / 3;
    if (trial.phase == PHASE_SAMPLING) {
        trial.phase = PHASE_HOLDING;
        trial.windows = trial.losses = 0;
        if (!has_runs && took > trial.direct_ns) /* lone calls gain only if a wait soon follows */
            rest();
        return;
    }
    bool gains = took * 100 < trial.direct_ns * (100 - GAIN_PERCENT);
    trial.losses = gains || !trial.windows ? 0 : trial.losses + 1; /* the first builds graphs */
    if (++trial.windows < STALE_FROM && trial.losses < DECISIVE)
        return;
    if (trial.windows < LASTING)
        rest();
    else
        rest_briefly();
}

bool trials_count(void)
{
    if (trials_count_off())
        return false;
    if (!option(OPTION_BATCHING) || !rewriting() || !chains_are_supported()) {
        trials_direct = UINT_MAX;
        return false;
    }
    if (!option(OPTION_BATCH_AFTER))
        return true;
    if (trial.phase == PHASE_NEW) {
        rest_briefly();
        return false;
    }
    if (trial.phase >= PHASE_SAMPLING &&
        ++trial.calls < (trial.phase == PHASE_SAMPLING ? SAMPLE : WINDOW))
        return true;
    uint64_t now = clock_ns();
    (trial.phase >= PHASE_SAMPLING ? time_held : time_direct)(now - trial.began);
    trial.began = now;
    trial.calls = trial.joined = 0;
    return trial.phase >= PHASE_SAMPLING;
}

void trials_note_held(bool began_run)
{
    trial.joined += !began_run;
}
