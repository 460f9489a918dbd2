/* Which lanes have touched which bytes since the last real barrier, and who must wait for whom. */
#ifndef ASYNCFILL_ORDER_TOUCHES_H
#define ASYNCFILL_ORDER_TOUCHES_H

#include "order/lanes.h"
#include "track/uses.h"

enum {
    TOUCHES_MAX = 1024,
    TOUCH_BUCKETS = 256
};

struct touch {
    struct use use;
    uint64_t epoch;
    uint64_t earlier; /* the last epoch before that with the same touch, or 0 */
    enum user user;
    int lane;
    unsigned next; /* in its bucket, counted from 1 */
};

struct touches {
    uint64_t prunes;
    unsigned count;
    unsigned buckets[TOUCH_BUCKETS]; /* by allocation */
    struct touch list[TOUCHES_MAX];
};

struct conflicts {
    uint64_t lanes;            /* a bit for each lane to wait for */
    uint64_t kernel_lanes;     /* those where a kernel meets a kernel */
    uint64_t epoch[LANES_MAX]; /* set for those lanes alone */
};

/* Finds the unsettled work of earlier epochs that `uses` must stay behind. */
void touches_conflicts(const struct touches *touches, const struct lanes *lanes,
                       const struct uses *uses, struct conflicts *conflicts);

/* Notes `uses` as the lane's work in the current epoch. False if there is no room. */
bool touches_add(struct touches *touches, const struct lanes *lanes, int lane,
                 const struct uses *uses);

bool touches_have_room(struct touches *touches, const struct lanes *lanes, size_t count);

/* Drops the touches that nothing need wait for. */
void touches_prune(struct touches *touches, const struct lanes *lanes);

#endif
