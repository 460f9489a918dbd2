#include "rewrite/workers.h"

#include "base/clock.h"
#include "base/cores.h"
#include "base/futex.h"
#include "base/hot.h"
#include "base/options.h"
#include "base/thread.h"
#include "track/process.h"

#include <string.h>
#include <sys/prctl.h>

enum {
    SPIN_NS = 200000,
    /* A wake-up costs the waker several microseconds, so each thread passes on only a few. */
    WAKE_FAN = 2
};

/* Pieces are counted on from one job to the next, so a late thread can take none of an old one. */
static struct {
    _Alignas(CACHE_LINE) _Atomic uint64_t next;
    _Atomic uint64_t end;
    atomic_uint releases, sleepers;
    /* The crew's number above its size. A new one replaces it when what it inherited from the
     * caller changes. */
    _Alignas(CACHE_LINE) _Atomic uint64_t crew;
    atomic_flag taken;

    /* Written only by the taker, while no piece is left. */
    piece_function *function;
    void *job;
    uint64_t first;
    struct core_set cores;
    uint32_t key_rights;
} pool;

static unsigned threads_for(struct core_set *cores)
{
    unsigned threads = cores_usable(cores);
    return threads < option(OPTION_STAGING_THREADS) ? threads
                                                    : (unsigned)option(OPTION_STAGING_THREADS);
}

bool workers_can_help(void)
{
    struct core_set cores;
    return threads_for(&cores) > 1;
}

/* The crew is read after the end, so that a replaced one takes no piece of its successor's. */
static bool help_as(uint64_t crew_number)
{
    for (uint64_t piece = pool.next; piece < pool.end && pool.crew >> 32 == crew_number;) {
        if (atomic_compare_exchange_weak(&pool.next, &piece, piece + 1)) {
            pool.function(pool.job, piece - pool.first);
            return true;
        }
    }
    return false;
}

bool workers_help(void)
{
    return help_as(pool.crew >> 32);
}

/* False once there has been nothing to do for long. */
static bool rest(void)
{
    for (uint64_t start = clock_ns(); clock_ns() - start < SPIN_NS;)
        if (pool.next < pool.end)
            return true;
    unsigned seen = pool.releases;
    pool.sleepers++;
    bool in_time =
        pool.next < pool.end || futex_wait(&pool.releases, seen, &(struct timespec){.tv_sec = 1});
    if (--pool.sleepers && pool.next < pool.end)
        futex_wake(&pool.releases, WAKE_FAN);
    return in_time;
}

static void *work(void *crew_number)
{
    self.depth = 1; /* the program's fault handler may run here, as if inside the driver */
    prctl(PR_SET_NAME, "asyncfill");
    while (pool.crew >> 32 == (uintptr_t)crew_number && (help_as((uintptr_t)crew_number) || rest()))
        continue;
    uint64_t crew = pool.crew;
    while (crew >> 32 == (uintptr_t)crew_number &&
           !atomic_compare_exchange_weak(&pool.crew, &crew, crew - 1))
        continue;
    return NULL;
}

static void hire(unsigned wanted)
{
    while ((uint32_t)pool.crew < wanted) {
        if (!thread_start(work, (void *)(uintptr_t)(++pool.crew >> 32))) {
            pool.crew--;
            break;
        }
    }
}

bool workers_take(piece_function *function, void *job)
{
    struct core_set cores;
    unsigned threads = threads_for(&cores);
    if (threads < 2 || atomic_flag_test_and_set(&pool.taken))
        return false;
    uint32_t key_rights = thread_key_rights();
    if (memcmp(&cores, &pool.cores, sizeof cores) != 0 || key_rights != pool.key_rights) {
        pool.cores = cores;
        pool.key_rights = key_rights;
        pool.crew = ((pool.crew >> 32) + 1) << 32;
    }
    if ((uint32_t)pool.crew < threads - 1)
        hire(threads - 1);
    if (!(uint32_t)pool.crew) {
        workers_give_back();
        return false;
    }
    pool.function = function;
    pool.job = job;
    pool.first = pool.end;
    return true;
}

void workers_release(uint64_t end)
{
    pool.end = pool.first + end;
    pool.releases++;
    if (pool.sleepers)
        futex_wake(&pool.releases, WAKE_FAN);
}

void workers_give_back(void)
{
    atomic_flag_clear(&pool.taken);
}
