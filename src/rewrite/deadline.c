#include "rewrite/deadline.h"

#include "base/clock.h"
#include "base/futex.h"
#include "base/options.h"
#include "base/thread.h"
#include "rewrite/held.h"
#include "track/process.h"

#include <sys/prctl.h>

enum state {
    ABSENT,
    STARTING,
    TICKING, /* it wakes by itself in time for any new deadline, which spares the setter a call */
    PARKED
};

enum {
    IDLE_TICKS = 16,
    NS_PER_S = 1000000000
};

static _Atomic uint64_t due;
static atomic_uint state;

uint64_t deadline_wait_ns(void)
{
    return option(OPTION_BATCH_DELAY) * 600;
}

static void sleep_until(uint64_t time)
{
    struct timespec until = {(time_t)(time / NS_PER_S), (long)(time % NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* False if the thread is to end, so that it keeps no process alive. */
static bool park(uint64_t handled)
{
    unsigned parked = PARKED;
    state = PARKED;
    if (due == handled && !futex_wait(&state, PARKED, &(struct timespec){.tv_sec = 1}) &&
        atomic_compare_exchange_strong(&state, &parked, ABSENT))
        return false;
    state = TICKING;
    return true;
}

static void *keep_time(void *unused)
{
    self.depth = 1; /* its driver calls may pass another interposer, and come back to us */
    prctl(PR_SET_NAME, "asyncfill-timer");
    prctl(PR_SET_TIMERSLACK, 1UL); /* 50 us by default */
    state = TICKING;
    for (uint64_t handled = 0;;) {
        uint64_t now = clock_ns();
        uint64_t at = due;
        if (at != handled && now < at) {
            sleep_until(at);
        } else if (at != handled) {
            handled = at;
            held_expire();
        } else if (now - at < IDLE_TICKS * deadline_wait_ns()) {
            sleep_until(now + deadline_wait_ns());
        } else if (!park(handled)) {
            return unused;
        }
    }
}

bool deadline_set(uint64_t since)
{
    due = since + deadline_wait_ns();
    unsigned seen = state;
    if (seen == PARKED && atomic_compare_exchange_strong(&state, &seen, TICKING))
        futex_wake(&state, 1);
    if (seen != ABSENT)
        return true;
    state = STARTING;
    if (!thread_start(keep_time, NULL)) {
        state = ABSENT;
        return false;
    }
    for (unsigned round = 0; state == STARTING; round++) /* that may outlast the delay */
        spin_back_off(round);
    return true;
}
