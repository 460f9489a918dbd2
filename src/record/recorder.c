#include "record/recorder.h"

#include "base/clock.h"
#include "base/hot.h"
#include "base/log.h"
#include "base/options.h"
#include "base/spin.h"
#include "record/culprits.h"
#include "record/exclude.h"
#include "record/kernel_names.h"
#include "record/model.h"
#include "record/owners.h"
#include "record/ranges.h"
#include "record/store.h"
#include "record/threads.h"
#include "record/timeline.h"
#include "record/traces.h"

#include <errno.h>

/* Reading the clock would be most of the cost of recording a launch. So the first launches after
 * any other call get a time and an event of their own, and then one in every LAUNCH_PERIOD. */
enum {
    TIMED_LAUNCHES = 16,
    LAUNCH_PERIOD = 64,
    PROMPT_NS = 2000,
    GUESSES = 15,
    EXIT_ROUNDS = 5000, /* of spin_back_off: a fifth of a second */
    EARLY_OBSTACLES =
        16, /* calls of a site whose obstacle is looked for, and then one in so many */
    OBSTACLE_PERIOD = 64,
};

/* Guards all of the recorder's parts. It is never held across a call that waits for the GPU. */
static HOT_DATA struct spin lock;

static HOT_DATA enum {
    STATE_OFF,
    STATE_FORKED, /* the child gets a file of its own if it makes a call */
    STATE_EXCLUDING,
    STATE_RECORDING,
} state;

static HOT_DATA bool excludes;

static _Thread_local struct recording_thread {
    struct record_thread *slot;
    struct origin *origin;        /* of the call in progress */
    const struct origin *owner;   /* of what that releases */
    struct record_tally *counted; /* where it has been counted in advance, if it has */
    uint64_t start, probed;
    struct context_state before;
    uint64_t ended;    /* its latest call, if that was timed */
    uint64_t launches; /* in a row */
    uint64_t event;    /* the position of its latest one */
    bool first_launch, timed;
    bool lacks_name;   /* the kernel of its latest event */
    bool has_obstacle; /* was looked for, and is the next */
    enum reason obstacle;
    unsigned depth; /* a signal handler's call must not wait for its own thread's lock */
} thread __attribute__((tls_model("initial-exec")));

__attribute__((cold)) static void start_parts(void)
{
    bool records = option(OPTION_OUTPUT) && store_open(option_values[OPTION_OUTPUT].text);
    state = STATE_OFF;
    if (!records && !excludes)
        return;
    threads_start();
    culprits_start();
    if (!traces_start() ||
        (records && !(tallies_start() && timeline_start(option(OPTION_TIMELINE_MAX)) &&
                      model_start() && owners_start()))) {
        log_line("out of memory; not recording");
        if (records)
            store_header->flags |= HEADER_WRITE_FAILED;
        return;
    }
    state = records ? STATE_RECORDING : STATE_EXCLUDING;
}

bool recorder_start(void)
{
    int saved = errno;
    excludes = option(OPTION_EXCLUDE) && exclude_load(option_values[OPTION_EXCLUDE].text);
    start_parts();
    errno = saved;
    return state != STATE_OFF || excludes;
}

bool recorder_wants_uses(void)
{
    return model_may_race();
}

static bool needs_own_clock(const struct facts *facts)
{
    return facts->kind == KIND_LAUNCH || facts->kind == KIND_EVENT_RECORD;
}

static uint32_t stream_number(const struct recording_thread *self, const struct facts *facts)
{
    return facts->stream_kind == STREAM_PER_THREAD ? RECORD_PER_THREAD | self->slot->id
                                                   : facts->stream;
}

static bool gets_an_event(const struct recording_thread *self)
{
    return self->launches < TIMED_LAUNCHES || self->launches % LAUNCH_PERIOD == 0;
}

static void stretch(const struct timed_call *call, uint64_t start, uint64_t end)
{
    struct record_tally *totals = call->totals;
    totals->last = end;
    totals->blocks = call->facts->blocks;
    if (!totals->first)
        totals->first = start;
}

static void add_event(struct recording_thread *self, const struct timed_call *call, uint32_t tally,
                      uint32_t flags)
{
    if (!call->start && timeline_can_extend(self->event)) {
        timeline_extend(self->event);
        stretch(call, store_header->last, store_header->last);
        return;
    }
    struct record_event event = {
        .start = call->start ? call->start : clock_ns(),
        .duration = call_duration(call),
        .tally = tally,
        .thread = self->slot->id,
        .stream = call->stream,
        .calls = 1,
        .bytes = call->facts->bytes,
        .flags = flags,
    };
    bool has_kernel = call->facts->kind == KIND_LAUNCH && call->facts->object;
    self->lacks_name = has_kernel && !kernel_names_find(call->facts->object, &call->origin->kernel);
    event.kernel = has_kernel ? call->origin->kernel.text : 0;
    self->event = timeline_add(&event);
    store_header->last = most(store_header->last, event.start + event.duration);
    stretch(call, event.start, event.start + event.duration);
}

__attribute__((noinline)) static void note_obstacle(struct recording_thread *self,
                                                    struct tally *tally)
{
    uint32_t obstacle = self->obstacle ? tallies_reason(self->obstacle) : 0;
    tallies_vote(&tally->totals->obstacle, &tally->obstacle_votes, obstacle);
    if (tally->totals->obstacle == obstacle)
        tally->totals->obstacle_stack =
            obstacle ? culprits_stack(self->obstacle, self->slot->id) : 0;
    self->has_obstacle = false;
}

static HOT struct record_tally *account(struct recording_thread *self, const struct facts *facts,
                                        uint64_t end)
{
    struct timed_call call = {
        .facts = facts,
        .origin = self->origin,
        .owner = self->owner,
        .stream = stream_number(self, facts),
        .start = self->start,
        .end = end,
        .before = self->before,
        .probed = self->probed,
    };
    call.flags = model_classify(&call) | (self->first_launch ? TALLY_FIRST_LAUNCH : 0U);
    struct tally *tally = tallies_count(call.origin, facts, call.flags,
                                        call.owner ? call.owner->stack : 0, call_duration(&call));
    call.totals = tally->totals;
    tallies_vote(&call.totals->range, &tally->range_votes, ranges_innermost);
    if (self->has_obstacle)
        note_obstacle(self, tally);
    if (call.origin->resource.resource && !call.origin->resource.releases && !facts->result)
        owners_add(call.origin, facts);
    culprits_note(&call, self->slot->id);
    uint32_t flags = model_observe(&call);
    if (self->counted)
        self->counted->calls--;
    else
        add_event(self, &call, tally->number, flags);
    self->ended = end;
    return call.totals;
}

/* Most launches are like the one before, and need little of the model. */
static struct record_tally *count_repeat(struct recording_thread *self, const struct facts *facts)
{
    if (facts->kind != KIND_LAUNCH || gets_an_event(self) ||
        self->origin->function != model_function(facts))
        return NULL;
    struct record_tally *totals =
        tallies_latest(self->origin, facts, facts->async ? TALLY_ASYNC : 0U);
    if (!totals || !timeline_can_extend(self->event) ||
        !model_repeat_launch(facts, stream_number(self, facts)))
        return NULL;
    if (++totals->calls % TIMED_LAUNCHES == 0)
        totals->last = store_header->last;
    timeline_extend(self->event);
    self->launches++;
    self->start = 0;
    self->first_launch = self->timed = false;
    return totals;
}

/* A launch that came right after the call before it is mostly taken to do so again. */
static uint64_t launch_time(struct recording_thread *self)
{
    struct origin *origin = self->origin;
    if (self->launches || self->timed || !self->ended)
        return clock_ns();
    if (origin->guesses) {
        origin->guesses--;
        return self->ended + origin->delay;
    }
    uint64_t now = clock_ns();
    origin->delay = now - self->ended;
    origin->guesses = origin->delay < PROMPT_NS ? GUESSES : 0;
    return now;
}

static void choose_timing(struct recording_thread *self, const struct facts *facts)
{
    bool launch = facts->kind == KIND_LAUNCH;
    self->first_launch = launch && model_first_launch(facts, self->origin);
    self->timed = self->first_launch || (launch && model_times_launch(facts));
    self->start = self->timed || gets_an_event(self) ? launch_time(self) : 0;
    self->launches++;
}

/* An untimed launch is counted before it is made, which spares it a second visit to the lock. */
static void begin_untimed(struct recording_thread *self, const struct facts *facts)
{
    self->counted = facts->may_be_held ? NULL : count_repeat(self, facts);
    if (self->counted)
        return;
    choose_timing(self, facts);
    bool may_race = facts->stream_kind == STREAM_NON_BLOCKING && model_may_race();
    if (facts->kind == KIND_LAUNCH && !self->timed && !may_race && !facts->may_be_held)
        self->counted = account(self, facts, 0);
}

/* Returns whether to probe the call. */
static bool begin_call(struct recording_thread *self, const struct facts *facts)
{
    if (!self->slot)
        self->slot = threads_join();
    self->owner = self->origin->resource.releases ? owners_remove(self->origin, facts) : NULL;
    if (needs_own_clock(facts)) {
        self->before.is_busy = false;
        begin_untimed(self, facts);
    } else {
        self->counted = NULL;
        self->first_launch = false;
        self->launches = 0;
        self->before = model_state(facts);
        self->start = clock_ns();
    }
    self->slot->stack = self->origin->stack;
    self->slot->entry = self->origin->stack ? self->origin->entry_text : store_name(facts->entry);
    self->slot->since = self->start;
    self->slot->in_call = 1;
    return self->origin->waits && threads_alone() && model_wants_probe(facts, self->origin);
}

HOT bool recorder_enter(const struct facts *facts)
{
    struct recording_thread *self = &thread;
    if (self->depth++)
        return excludes;
    int saved = errno;
    spin_lock(&lock);
    if (state == STATE_FORKED)
        start_parts();
    struct whence whence = {NULL, excludes ? UINT32_MAX : 0};
    if (state != STATE_OFF)
        whence = traces_find(facts);
    self->origin = state == STATE_RECORDING ? whence.origin : NULL;
    bool probe = self->origin && begin_call(self, facts);
    if (self->origin)
        traces_prefetch();
    spin_unlock(&lock);
    self->probed = probe ? model_probe(facts) : 0;
    errno = saved;
    return excludes && (whence.excluded | exclude_everywhere()) >> facts->kind & 1;
}

uint64_t recorder_call_start(void)
{
    return thread.depth == 1 && thread.origin ? thread.start : clock_ns();
}

/* Without the lock: a count that two threads spoil only moves a sample. */
bool recorder_wants_obstacle(void)
{
    if (thread.depth != 1 || !thread.origin)
        return false;
    unsigned asked = __atomic_load_n(&thread.origin->asked, __ATOMIC_RELAXED);
    __atomic_store_n(&thread.origin->asked, asked + 1, __ATOMIC_RELAXED);
    return asked < EARLY_OBSTACLES || asked % OBSTACLE_PERIOD == 0;
}

void recorder_note_obstacle(enum reason obstacle)
{
    thread.has_obstacle = true;
    thread.obstacle = obstacle;
}

static HOT __attribute__((noinline)) void end_call(struct recording_thread *self,
                                                   const struct facts *facts)
{
    uint64_t end = facts->end;
    if (!end && (self->timed || !needs_own_clock(facts)))
        end = clock_ns();
    int saved = errno;
    spin_lock(&lock);
    account(self, facts, end);
    self->slot->in_call = 0;
    spin_unlock(&lock);
    errno = saved;
}

static __attribute__((noinline)) void name_kernel(struct recording_thread *self,
                                                  const struct facts *facts)
{
    self->lacks_name = false;
    if (facts->result)
        return;
    int saved = errno;
    const char *symbol = kernel_names_ask(facts->object);
    spin_lock(&lock);
    timeline_name(self->event, kernel_names_learn(facts->object, symbol));
    spin_unlock(&lock);
    errno = saved;
}

HOT void recorder_leave(const struct facts *facts)
{
    struct recording_thread *self = &thread;
    if (self->depth == 1 && self->origin) {
        if (self->counted && !facts->result && facts->reason == REASON_NONE && !facts->paid &&
            !facts->ended_run)
            self->slot->in_call = 0;
        else
            end_call(self, facts);
        if (self->lacks_name)
            name_kernel(self, facts);
    }
    if (self->depth)
        self->depth--;
}

bool recorder_lock(void)
{
    if (thread.depth || state != STATE_RECORDING)
        return false;
    thread.depth++;
    spin_lock(&lock);
    return true;
}

bool recorder_lock_at_exit(void)
{
    if (thread.depth || state != STATE_RECORDING)
        return false;
    for (unsigned round = 0; round < EXIT_ROUNDS; round++) {
        if (!atomic_exchange_explicit(&lock.held, true, memory_order_acquire)) {
            thread.depth++;
            return true;
        }
        spin_back_off(round);
    }
    return false;
}

void recorder_unlock(void)
{
    spin_unlock(&lock);
    thread.depth--;
}

void recorder_forked(void)
{
    int saved = errno;
    spin_unlock(&lock);
    thread = (struct recording_thread){0};
    store_forget();
    if (state != STATE_OFF)
        state = STATE_FORKED;
    errno = saved;
}

/* Takes no lock: exit may be called from a signal handler. The file is complete at all times. */
void recorder_finish(void)
{
    if (store_header)
        __atomic_fetch_or(&store_header->flags, HEADER_FINISHED, __ATOMIC_RELAXED);
}
