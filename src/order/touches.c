#include "order/touches.h"

#include "base/hash.h"
#include "base/options.h"
#include "base/rules.h"

#include <string.h>

static size_t bucket_of(const struct use *use)
{
    return hash_word(use->allocation) % TOUCH_BUCKETS;
}

/* A pointer to the end of an allocation counts for the bytes before it. */
static bool is_handed(const struct use *kernel, const struct use *write)
{
    uint64_t pointer = kernel->pointer - (kernel->pointer == kernel->end);
    return pointer >= write->begin && pointer < write->end;
}

static bool is_rule_kept(enum user earlier, enum user later)
{
    if (later == USER_WRITE)
        return rule(ROUTE_WRITE_WAITS);
    return earlier == USER_WRITE ? rule(ROUTE_USERS_WAIT) : rule(ROUTE_KERNEL_ORDER);
}

static bool must_follow(const struct touch *touch, const struct use *use, enum user user)
{
    if (touch->use.begin >= use->end || use->begin >= touch->use.end ||
        !is_rule_kept(touch->user, user))
        return false;
    if (option(OPTION_MODE) != MODE_FORCE || touch->user == USER_COPY || user == USER_COPY)
        return true;
    if (touch->user == USER_KERNEL)
        return user == USER_WRITE && is_handed(&touch->use, use);
    return user == USER_WRITE || is_handed(use, &touch->use);
}

static void note_conflict(struct conflicts *conflicts, const struct touch *touch, enum user user,
                          uint64_t epoch)
{
    uint64_t bit = UINT64_C(1) << touch->lane;
    if (!(conflicts->lanes & bit) || conflicts->epoch[touch->lane] < epoch)
        conflicts->epoch[touch->lane] = epoch;
    conflicts->lanes |= bit;
    if (user == USER_KERNEL && touch->user == USER_KERNEL)
        conflicts->kernel_lanes |= bit;
}

void touches_conflicts(const struct touches *touches, const struct lanes *lanes,
                       const struct uses *uses, struct conflicts *conflicts)
{
    conflicts->lanes = conflicts->kernel_lanes = 0;
    for (const struct use *use = uses->list; use < uses->list + uses->count; use++) {
        for (unsigned at = touches->buckets[bucket_of(use)]; at; at = touches->list[at - 1].next) {
            const struct touch *touch = &touches->list[at - 1];
            uint64_t epoch = touch->epoch < lanes->epoch ? touch->epoch : touch->earlier;
            if (must_follow(touch, use, uses->user) && !lanes_is_settled(lanes, touch->lane, epoch))
                note_conflict(conflicts, touch, uses->user, epoch);
        }
    }
}

static void append(struct touches *touches, struct touch touch)
{
    unsigned *bucket = &touches->buckets[bucket_of(&touch.use)];
    touch.next = *bucket;
    touches->list[touches->count] = touch;
    *bucket = ++touches->count;
}

void touches_prune(struct touches *touches, const struct lanes *lanes)
{
    unsigned count = touches->count;
    if (!count)
        return;
    touches->prunes++;
    touches->count = 0;
    memset(touches->buckets, 0, sizeof touches->buckets);
    for (unsigned i = 0; i < count; i++)
        if (!lanes_is_settled(lanes, touches->list[i].lane, touches->list[i].epoch))
            append(touches, touches->list[i]);
}

/* A stream that copies its way through a buffer makes one growing touch, not many. */
static bool absorbs(struct touch *touch, const struct use *use)
{
    if (touch->user != USER_COPY)
        return memcmp(&touch->use, use, sizeof *use) == 0;
    if (touch->use.allocation != use->allocation || use->begin < touch->use.begin ||
        use->begin > touch->use.end)
        return false;
    if (touch->use.end < use->end)
        touch->use.end = use->end;
    return true;
}

static struct touch *find_same(struct touches *touches, const struct touch *wanted)
{
    for (unsigned at = touches->buckets[bucket_of(&wanted->use)]; at;) {
        struct touch *touch = &touches->list[at - 1];
        if (touch->lane == wanted->lane && touch->user == wanted->user &&
            absorbs(touch, &wanted->use))
            return touch;
        at = touch->next;
    }
    return NULL;
}

bool touches_have_room(struct touches *touches, const struct lanes *lanes, size_t count)
{
    if (touches->count + count > TOUCHES_MAX)
        touches_prune(touches, lanes);
    return touches->count + count <= TOUCHES_MAX;
}

bool touches_add(struct touches *touches, const struct lanes *lanes, int lane,
                 const struct uses *uses)
{
    for (size_t i = 0; i < uses->count; i++) {
        struct touch touch = {
            .use = uses->list[i], .epoch = lanes->epoch, .user = uses->user, .lane = lane};
        if (option(OPTION_MODE) != MODE_FORCE)
            touch.use.pointer = 0; /* only force tells a kernel's pointers apart */
        struct touch *same = find_same(touches, &touch);
        if (same && same->epoch < lanes->epoch) {
            same->earlier = same->epoch;
            same->epoch = lanes->epoch;
        }
        if (same)
            continue;
        if (!touches_have_room(touches, lanes, 1))
            return false;
        append(touches, touch);
    }
    return true;
}
