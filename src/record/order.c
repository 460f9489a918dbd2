#include "record/order.h"

#include "base/hot.h"
#include "record/table.h"

#define LEGACY_BIT (1ULL << LEGACY_LANE)

enum {
    TRANSFER_LATENCY_NS = 20000
};

static uint64_t legacy_latest(const struct order *order)
{
    return order->lanes[LEGACY_LANE].latest;
}

HOT unsigned order_lane(struct order *order, const struct timed_call *call)
{
    if (call->facts->stream_kind == STREAM_LEGACY)
        return LEGACY_LANE;
    unsigned index = 1 + call->stream % (LANES - 1);
    struct stream_slot *lane = &order->lanes[index];
    if (lane->stream != call->stream) {
        /* Its waits may have been forgotten, and a missed race is better than an invented one. */
        lane->after = lane->stream ? legacy_latest(order) : 0;
        lane->stream = call->stream;
        order->blocking &= ~(1ULL << index);
        if (call->facts->stream_kind != STREAM_NON_BLOCKING)
            order->blocking |= 1ULL << index;
    }
    return index;
}

/* A kernel's use is its whole allocation, which would make slices race with one another. */
static bool touches(const struct timed_call *call, const struct use *use,
                    const struct live_write *write)
{
    if (use->begin >= write->end || use->end <= write->begin)
        return false;
    return call->facts->kind != KIND_LAUNCH || use->pointer == use->allocation ||
           (use->pointer >= write->begin && use->pointer < write->end);
}

static void find_races(struct order *order, const struct timed_call *call,
                       const struct stream_slot *lane)
{
    for (uint64_t left = order->live_writes; left; left &= left - 1) {
        int index = __builtin_ctzll(left);
        const struct live_write *write = &order->writes[index];
        for (size_t i = 0; i < call->facts->use_count && write->number > lane->after; i++) {
            if (!touches(call, &call->facts->uses[i], write))
                continue;
            write->totals->races++;
            write->totals->race_stack = call->origin->stack;
            write->totals->race_stream = call->stream;
            order->live_writes &= ~(1ULL << index);
            break;
        }
    }
}

/* At half of the link's rate. UINT64_MAX for work of unknown length. */
static uint64_t over_by(const struct order *order, const struct timed_call *call, unsigned lane,
                        uint64_t link)
{
    const struct facts *facts = call->facts;
    uint64_t ahead = lane == LEGACY_LANE           ? order->blocking
                     : order->blocking >> lane & 1 ? LEGACY_BIT
                                                   : 0;
    uint64_t earlier = order->busy >> lane & 1 ? order->lanes[lane].over_by : 0;
    if (order->busy & ahead || earlier == UINT64_MAX)
        return UINT64_MAX;
    if (facts->kind == KIND_EVENT_RECORD)
        return earlier;
    bool is_transfer =
        facts->effect == EFFECT_SUBMITS && facts->kind != KIND_LAUNCH && facts->bytes;
    return is_transfer ? most(earlier, call->end) + TRANSFER_LATENCY_NS +
                             share(2000000000, facts->bytes, link)
                       : UINT64_MAX;
}

/* A lane that is ordered after another's work takes over its `busy` bit. */
void order_submit(struct order *order, const struct timed_call *call, unsigned lane, uint64_t link)
{
    struct stream_slot *state = &order->lanes[lane];
    state->over_by =
        call->facts->kind == KIND_LAUNCH ? UINT64_MAX : over_by(order, call, lane, link);
    state->latest = ++order->submissions;
    if (lane == LEGACY_LANE || order->blocking >> lane & 1) {
        state->after = legacy_latest(order);
        order->busy &= ~(lane == LEGACY_LANE ? order->blocking : LEGACY_BIT);
    } else {
        find_races(order, call, state);
    }
    order->busy |= 1ULL << lane;
}

void order_add_write(struct order *order, const struct timed_call *call)
{
    const struct facts *facts = call->facts;
    struct live_write write = {facts->dst, facts->dst + facts->bytes, legacy_latest(order),
                               call->totals};
    uint64_t index = hash_add(0, facts->dst) % WRITES_MAX;
    if (order->writes[index].begin != write.begin && ~order->live_writes &&
        order->live_writes >> index & 1)
        index = (uint64_t)__builtin_ctzll(~order->live_writes);
    order->writes[index] = write;
    order->live_writes |= 1ULL << index;
}

static size_t mark_index(uint64_t event)
{
    return hash_add(0, event) % MARKS_MAX;
}

bool order_knows_event(const struct order *order, uint64_t event)
{
    return order->marks[mark_index(event)].event == event;
}

void order_record_event(struct order *order, uint64_t event, unsigned lane)
{
    const struct stream_slot *state = &order->lanes[lane];
    order->marks[mark_index(event)] = (struct mark){event, state->latest, state->after, lane};
}

/* Returns what a wait for the event comes after. A forgotten event may cover anything. */
static uint64_t pass_event(struct order *order, uint64_t event, bool real)
{
    if (!order_knows_event(order, event))
        return legacy_latest(order);
    const struct mark *mark = &order->marks[mark_index(event)];
    if (real && order->lanes[mark->lane].latest == mark->latest)
        order->busy &= ~(1ULL << mark->lane);
    return mark->after;
}

void order_wait_event(struct order *order, uint64_t event, unsigned lane)
{
    order->lanes[lane].after = most(order->lanes[lane].after, pass_event(order, event, true));
    order->lanes[lane].over_by = UINT64_MAX;
    order->busy |= 1ULL << lane;
}

void order_expire(struct order *order, uint64_t now)
{
    for (uint64_t left = order->busy; left; left &= left - 1)
        if (order->lanes[__builtin_ctzll(left)].over_by < now)
            order->busy &= ~(left & -left);
}

uint64_t order_busy_since(const struct order *order, uint64_t submissions)
{
    uint64_t lanes = 0;
    for (uint64_t left = order->submissions > submissions ? order->busy : 0; left; left &= left - 1)
        if (order->lanes[__builtin_ctzll(left)].latest > submissions)
            lanes |= left & -left;
    return lanes;
}

static void host_passes(struct order *order, uint64_t after)
{
    for (uint64_t left = order->live_writes; left; left &= left - 1)
        if (order->writes[__builtin_ctzll(left)].number <= after)
            order->live_writes &= ~(left & -left);
}

void order_waited_for_lane(struct order *order, unsigned lane, bool real)
{
    host_passes(order, order->lanes[lane].after);
    if (real)
        order->busy &= ~(1ULL << lane | (lane == LEGACY_LANE ? order->blocking : 0));
}

void order_waited_for_event(struct order *order, uint64_t event, bool real)
{
    host_passes(order, pass_event(order, event, real));
}

void order_waited_for_all(struct order *order, bool real)
{
    order->live_writes = 0;
    if (real)
        order->busy = 0;
}
