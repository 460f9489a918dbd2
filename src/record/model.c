#include "record/model.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/hot.h"
#include "record/device.h"
#include "record/latency.h"
#include "record/serial.h"
#include "record/store.h"
#include "record/table.h"

#include <stdatomic.h>
#include <string.h>

enum {
    CONTEXTS_MAX = 32,
    FUNCTIONS_MAX = 32768,
    FUNCTION_TRIES = 16,
    HELD_SUBMISSIONS = 16, /* an async upload that took this many was held */
    SHORT_QUEUE = 32,      /* launches behind a longer one may wait for room in it */
    COPIES_PER_LAUNCH = 3, /* small async copies and memsets took 1/4 to 1/2 of one on an H100 */
    SPAN_KERNELS = 4096,
    FIRST_PROBE = 2,
    EARLY_PROBES = 8,
    PROBE_PERIOD = 256,
};

struct context_model {
    uint32_t id;
    uint64_t multiprocessors;
    uint64_t queued;      /* kernels since the GPU was last empty */
    uint64_t handed_over; /* when the latest timed launch or real wait was made */
    struct episode episode;
    struct serial_span span;
    struct order order;
};

static HOT_DATA struct {
    uint32_t highest_context;
    struct context_model contexts[CONTEXTS_MAX];
    uint64_t functions[FUNCTIONS_MAX];
} * model;

/* The latest call, if it was a launch that the next may simply repeat. Repeats are only counted
 * here, beside the recorder's lock, and reach their context with the next other call. */
static HOT_DATA struct {
    struct context_model *context; /* NULL if there is none */
    uint32_t context_id, stream;
    enum stream_kind stream_kind;
    unsigned lane;
    uint64_t multiprocessors;
    uint64_t repeats, blocks; /* the second counts no more of a grid than fills the GPU */
} run;

static HOT_DATA _Atomic uint32_t contexts_with_writes;

bool model_start(void)
{
    atomic_store(&contexts_with_writes, 0);
    run.context = NULL;
    run.repeats = run.blocks = 0;
    model = table_create(sizeof *model);
    return model;
}

bool model_may_race(void)
{
    return atomic_load_explicit(&contexts_with_writes, memory_order_relaxed) != 0;
}

__attribute__((noinline)) static void adopt(struct context_model *context, uint32_t id)
{
    if (context->id)
        memset(context, 0, sizeof *context);
    context->id = id;
    context->multiprocessors = device_multiprocessors();
    model->highest_context = (uint32_t)most(model->highest_context, id);
    if (!store_header->link) {
        store_header->link = device_link();
        store_header->multiprocessors = context->multiprocessors;
    }
}

static struct context_model *context_of(const struct facts *facts)
{
    struct context_model *context = &model->contexts[facts->context % CONTEXTS_MAX];
    if (context->id != facts->context)
        adopt(context, facts->context);
    return context;
}

bool model_first_launch(const struct facts *facts, struct origin *origin)
{
    uint64_t key = model_function(facts);
    if (origin->function == key || !facts->object)
        return false;
    origin->function = key;
    for (size_t i = 0; i < FUNCTION_TRIES; i++) {
        uint64_t *slot = &model->functions[(hash_add(0, key) + i) % FUNCTIONS_MAX];
        if (*slot == key)
            return false;
        if (!*slot) {
            *slot = key;
            return true;
        }
    }
    return false;
}

struct context_state model_state(const struct facts *facts)
{
    if (!facts->context)
        return (struct context_state){0};
    const struct order *order = &context_of(facts)->order;
    return (struct context_state){order->submissions, order->busy != 0};
}

bool model_times_launch(const struct facts *facts)
{
    const struct context_model *context = context_of(facts);
    bool opens_span = !context->span.start && facts->stream_kind != STREAM_NON_BLOCKING;
    return context->episode.count || context->span.count || opens_span || !store_header->submission;
}

/* Only where CUDA documents that the call itself waits for the same work, so no order is added.
 * Another context would make "the same work" uncertain. */
bool model_wants_probe(const struct facts *facts, const struct origin *origin)
{
    bool due = origin->waits - FIRST_PROBE < EARLY_PROBES ||
               origin->waits % PROBE_PERIOD == PROBE_PERIOD - 1 ||
               (facts->kind != KIND_FREE && facts->bytes >= MIB);
    if (!due || facts->async || facts->capturing || facts->reason == REASON_INVALID ||
        facts->context != 1 || model->highest_context != 1 || !driver.stream_synchronize ||
        !context_of(facts)->order.busy)
        return false;
    return (facts->kind == KIND_FREE || (facts->stream_kind == STREAM_LEGACY && facts->bytes)) &&
           facts_host_wait(facts) == HOST_WAIT_CERTAIN;
}

/* A fault is sticky, so the program's own call returns it next. */
uint64_t model_probe(const struct facts *facts)
{
    if (facts->kind == KIND_FREE)
        driver.context_synchronize();
    else
        driver.stream_synchronize(CU_STREAM_LEGACY);
    return clock_ns();
}

static bool waits(const struct timed_call *call)
{
    enum host_wait wait = facts_host_wait(call->facts);
    if (wait != HOST_WAIT_POSSIBLE)
        return wait != HOST_WAIT_NONE;
    return call->facts->bytes > SMALL_TRANSFER &&
           call_duration(call) > HELD_SUBMISSIONS * store_header->submission;
}

uint32_t model_classify(const struct timed_call *call)
{
    const struct facts *facts = call->facts;
    uint32_t flags = (facts->async ? TALLY_ASYNC : 0U) | (facts->constant ? TALLY_CONSTANT : 0U) |
                     (facts->held ? TALLY_HELD : 0U) | (facts->ended_run ? TALLY_ENDS_RUN : 0U);
    if (facts->capturing && facts->async && facts->stream_kind != STREAM_LEGACY)
        flags |= TALLY_CAPTURED;
    if (facts->result != CUDA_SUCCESS)
        return flags | TALLY_FAILED;
    if (!waits(call))
        return flags | (call->origin->is_awaited ? TALLY_WAITS | TALLY_SLEEPS | TALLY_AWAITED : 0U);
    if (facts->kept_wait && facts->reason == REASON_REWRITTEN)
        flags |= TALLY_KEPT_WAIT;
    return flags | TALLY_WAITS | (facts->sleeps ? TALLY_SLEEPS : 0U) |
           (facts->needless ? TALLY_NEEDLESS : 0U);
}

static HOT void close_episode(struct context_model *context, uint64_t now)
{
    struct loss loss = idle_close(&context->episode, now);
    context->span.lost.idle += loss.idle;
    context->span.lost.recoverable += loss.recoverable;
}

/* How much of the GPU a kernel needs, taking each block to want a multiprocessor to itself. */
static uint64_t width_of(const struct context_model *context, const struct facts *facts)
{
    if (!facts->blocks || facts->blocks >= context->multiprocessors)
        return WHOLE_GPU;
    return (uint32_t)(facts->blocks * WHOLE_GPU) / (uint32_t)context->multiprocessors;
}

static void observe_kernel(struct context_model *context, const struct timed_call *call,
                           unsigned lane)
{
    bool loads = call->flags & TALLY_FIRST_LAUNCH;
    /* A graph's, or one that was held or submitted a run, says little of what the driver takes. */
    bool is_unusual =
        (call->flags & (TALLY_HELD | TALLY_ENDS_RUN) || call->facts->effect == EFFECT_OPAQUE) &&
        store_header->submission;
    if (call->end && !loads && !is_unusual && context->queued < SHORT_QUEUE)
        latency_estimate(&store_header->submission, call_duration(call));
    context->queued++;
    context->handed_over = most(context->handed_over, most(call->start, call->end));
    if (context->episode.count)
        close_episode(context, loads ? call->start : call->end);
    if (lane == LEGACY_LANE)
        serial_kernel(&context->span, call, lane, WHOLE_GPU);
    else if (context->order.blocking >> lane & 1)
        serial_kernel(&context->span, call, lane, width_of(context, call->facts));
    bool may_repeat = call->facts->stream_kind == STREAM_NON_BLOCKING
                          ? !context->order.live_writes
                          : !context->span.count && context->span.start;
    run.context = may_repeat ? context : NULL;
    run.context_id = context->id;
    run.stream = call->stream;
    run.stream_kind = call->facts->stream_kind;
    run.lane = lane;
    run.multiprocessors = context->multiprocessors;
}

bool model_repeat_launch(const struct facts *facts, uint32_t stream)
{
    if (!run.context || run.context_id != facts->context || run.stream != stream ||
        run.stream_kind != facts->stream_kind || facts->capturing)
        return false;
    run.repeats++;
    run.blocks += least(facts->blocks - 1, run.multiprocessors - 1) + 1;
    return true;
}

static void end_run(void)
{
    struct context_model *context = run.context;
    if (run.repeats && context->id == run.context_id && run.stream_kind != STREAM_NON_BLOCKING) {
        context->queued += run.repeats;
        serial_more_kernels(&context->span, run.lane, run.repeats,
                            run.lane == LEGACY_LANE ? run.repeats * WHOLE_GPU
                                                    : run.blocks * WHOLE_GPU / run.multiprocessors);
    }
    run.context = NULL;
    run.repeats = run.blocks = 0;
}

/* An asynchronous upload that held the host has waited for room to stage its source, which orders
 * nothing. */
static bool is_wait(const struct timed_call *call)
{
    return call->flags & TALLY_WAITS && !(call->facts->async && call->facts->kind == KIND_UPLOAD);
}

/* Whether a submission that is no launch ends the GPU's idleness. */
static bool gives_work(const struct timed_call *call)
{
    const struct facts *facts = call->facts;
    if (is_wait(call) || call->origin->resource.resource)
        return false;
    return facts->kind == KIND_OTHER
               ? !strstr(facts->entry, "HostFunc") && !strstr(facts->entry, "Callback")
               : facts->bytes > SMALL_TRANSFER;
}

static HOT void observe_submission(struct context_model *context, const struct timed_call *call)
{
    const struct facts *facts = call->facts;
    struct order *order = &context->order;
    unsigned lane = order_lane(order, call);
    bool event = facts->kind == KIND_EVENT_RECORD || facts->kind == KIND_EVENT_WAIT;
    bool was_empty = !order->busy;
    if (lane == LEGACY_LANE && !facts->routed)
        serial_barrier(&context->span, order, call);
    else if (order->blocking >> lane & 1 && !event)
        serial_work(&context->span, order, lane);
    uint64_t taken_over = facts->routed ? order->busy : 0;
    order_submit(order, call, lane, store_header->link);
    order->busy |= taken_over;

    if (facts->kind == KIND_LAUNCH)
        observe_kernel(context, call, lane);
    else if (facts->kind == KIND_EVENT_RECORD)
        order_record_event(order, facts->object, lane);
    else if (facts->kind == KIND_EVENT_WAIT)
        order_wait_event(order, facts->object, lane);
    else if (context->episode.count && gives_work(call))
        close_episode(context, least(call->end, call->start + store_header->submission));
    if (event && was_empty)
        order->busy = 0;
}

/* A call of no particular kind that names a stream. */
static void observe_other(struct context_model *context, const struct timed_call *call)
{
    enum effect effect = call->facts->effect;
    struct order *order = &context->order;
    if (effect == EFFECT_CLOSES) /* no wait can name it again, so it would stay busy for ever */
        order->busy &= ~(1ULL << order_lane(order, call));
    if (effect != EFFECT_OPAQUE && effect != EFFECT_GATES)
        return;
    /* A wait for a value may stand for any order, as the wait for a forgotten event does. */
    if (effect == EFFECT_GATES)
        order_wait_event(order, UINT64_MAX, order_lane(order, call));
    observe_submission(context, call);
}

static struct context_model *context_of_event(struct context_model *current, uint64_t event)
{
    if (order_knows_event(&current->order, event))
        return current;
    for (size_t i = 0; i < CONTEXTS_MAX; i++)
        if (model->contexts[i].id && order_knows_event(&model->contexts[i].order, event))
            return &model->contexts[i];
    return current;
}

static HOT void apply_wait(struct context_model *context, const struct timed_call *call, bool real)
{
    const struct facts *facts = call->facts;
    if (facts->kind == KIND_FREE || facts->kind == KIND_RESET || call->flags & TALLY_AWAITED ||
        (facts->stream_kind == STREAM_NONE && !facts->object))
        order_waited_for_all(&context->order, real);
    else if (facts->stream_kind == STREAM_NONE)
        order_waited_for_event(&context_of_event(context, facts->object)->order, facts->object,
                               real);
    else
        order_waited_for_lane(&context->order, order_lane(&context->order, call), real);
}

static void observe_real_wait(struct context_model *context, const struct timed_call *call,
                              uint64_t own)
{
    const struct facts *facts = call->facts;
    bool needed = facts->kind != KIND_UPLOAD && facts->kind != KIND_MEMSET;
    if (context->order.busy) {
        if (needed && context->span.kernels >= SPAN_KERNELS)
            serial_close(&context->span, call->end);
        return;
    }
    context->queued = 0;
    if (needed)
        serial_close(&context->span, call->end);
    if (facts->kind == KIND_RESET)
        return;
    uint64_t waited = call_duration(call) - own;
    if (call->flags & TALLY_AWAITED) /* it has slept since about its latest launch or download */
        waited = excess(call->start, context->handed_over);
    context->handed_over = call->end;
    if (is_large_transfer(facts)) { /* the GPU's useful work, as far as the link takes time */
        waited += least(own, share(1000000000, facts->bytes, store_header->link));
        own = least(own, store_header->submission);
    }
    /* The async form is not free, and a program that never uses it gives no way to time it. */
    bool submits = facts->kind != KIND_SYNC && facts->kind != KIND_FREE;
    uint64_t remains = submits ? store_header->submission / COPIES_PER_LAUNCH : 0;
    if (idle_add_wait(&context->episode, call, excess(own, remains), waited))
        close_episode(context, call->end);
}

/* Returns the call's own time. */
static uint64_t observe_wait(struct context_model *context, const struct timed_call *call,
                             bool was_empty, uint64_t overtaking)
{
    const struct facts *facts = call->facts;
    bool skipped = facts->reason == REASON_REWRITTEN && !facts->kept_wait;
    /* A rewritten download or needless synchronise still ends the work. */
    bool real = !skipped || facts->kind == KIND_DOWNLOAD || facts->needless;
    apply_wait(context, call, real);
    context->order.busy |= overtaking;
    order_expire(&context->order, call->end);
    call->origin->waits = skipped ? 0 : call->origin->waits + 1;
    if (!real)
        return call_duration(call);
    uint64_t own = latency_of(call, was_empty);
    observe_real_wait(context, call, own);
    return own;
}

/* Returns the call's own time. A wait is charged for no other call's cost, but a cheap submission
 * is a part of getting the GPU back to work. */
static uint64_t observe_no_wait(struct context_model *context, const struct timed_call *call,
                                bool was_empty)
{
    const struct facts *facts = call->facts;
    uint64_t duration = call_duration(call);
    if (facts->kind == KIND_QUERY && (facts->object || facts->stream_kind != STREAM_NONE))
        apply_wait(context, call, true);
    if (facts->effect != EFFECT_SUBMITS || duration > 2 * store_header->submission)
        idle_pass_over(&context->episode, call);
    if (call->origin->resource.resource)
        latency_estimate(&call->origin->unloaded, duration);
    return call->flags & TALLY_WAITS ? latency_of(call, was_empty) : duration;
}

/* Both return once the write is queued, or its source staged. */
static bool leaves_a_write(const struct facts *facts)
{
    if (facts->stream_kind != STREAM_LEGACY || facts->async || !memory_is_plain(facts->dst_memory))
        return false;
    return facts->kind == KIND_MEMSET ||
           (facts->kind == KIND_UPLOAD && facts->src_memory == MEMORY_PAGEABLE);
}

static void publish_writes(const struct context_model *context)
{
    uint32_t bit = 1U << (context - model->contexts);
    uint32_t before = atomic_load_explicit(&contexts_with_writes, memory_order_relaxed);
    atomic_store_explicit(&contexts_with_writes,
                          context->order.live_writes ? before | bit : before & ~bit,
                          memory_order_relaxed);
}

uint32_t model_observe(const struct timed_call *call)
{
    const struct facts *facts = call->facts;
    end_run();
    if (call->flags & TALLY_FAILED || !facts->context) {
        call->totals->own += call_duration(call);
        return 0;
    }
    struct context_model *context = context_of(facts);
    bool only_waits = facts->kind == KIND_SYNC || facts->kind == KIND_QUERY ||
                      (facts->kind == KIND_FREE && !facts->async);
    bool was_empty = !context->order.busy && !call->before.is_busy;
    /* A wait does not cover what other threads submitted after it began. */
    uint64_t overtaking =
        is_wait(call) ? order_busy_since(&context->order, call->before.submissions) : 0;
    /* Captured work does not run; waits still count, or races would be invented. */
    bool submits = facts->stream_kind != STREAM_NONE && !only_waits &&
                   (!facts->capturing || facts->stream_kind == STREAM_LEGACY ||
                    facts->kind == KIND_EVENT_WAIT || facts->kind == KIND_EVENT_RECORD);
    if (submits && facts->kind == KIND_OTHER)
        observe_other(context, call);
    else if (submits)
        observe_submission(context, call);
    if (facts->kind == KIND_LAUNCH && !call->end)
        return was_empty ? EVENT_ON_IDLE : 0U;
    if (!(call->flags & TALLY_FIRST_LAUNCH))
        context->span.blocked += excess(call_duration(call), store_header->submission);
    call->totals->own += is_wait(call) ? observe_wait(context, call, was_empty, overtaking)
                                       : observe_no_wait(context, call, was_empty);
    if (leaves_a_write(facts))
        order_add_write(&context->order, call);
    publish_writes(context);
    return (was_empty ? EVENT_ON_IDLE : 0U) | (context->order.busy ? 0U : EVENT_DRAINS);
}
