#include "order/hold.h"

#include "base/hot.h"
#include "base/rules.h"

#include <pthread.h>

struct hold_totals hold_totals;
HOT_DATA atomic_bool hold_is_active;

/* A holder sets hold_is_active and then reads `bars`, and a bar does the reverse, so one of the two
 * sees the other. */
static HOT_DATA atomic_uint bars;
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static bool (*submit_held)(unsigned cause);

void hold_register(bool (*submit)(unsigned cause))
{
    submit_held = submit;
}

void hold_lock(void)
{
    pthread_mutex_lock(&lock);
}

void hold_unlock(bool work_is_held)
{
    if (!work_is_held)
        atomic_store_explicit(&hold_is_active, false, memory_order_release);
    pthread_mutex_unlock(&lock);
}

bool hold_begin(void)
{
    hold_lock();
    bool was_active = hold_is_active;
    if (!was_active)
        hold_is_active = true;
    if (!bars || !rule(BATCH_BARRED))
        return true;
    hold_unlock(was_active);
    return false;
}

bool hold_bar(enum kind cause)
{
    bars++;
    if (!hold_is_active || !rule(BATCH_SUBMITTED))
        return false;
    hold_lock();
    bool ended_run = submit_held(cause);
    hold_unlock(false);
    return ended_run;
}

void hold_lift(void)
{
    atomic_fetch_sub_explicit(&bars, 1, memory_order_release);
}

const char *hold_cause_label(unsigned cause)
{
    if (cause < KIND_COUNT)
        return kind_label(cause);
    return cause == CAUSE_DELAY ? "pauses" : "the run goes on";
}
