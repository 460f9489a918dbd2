/* The submit stage: keeps order around a call that goes to the driver, as its effect demands. */
#ifndef ASYNCFILL_ORDER_ORDER_H
#define ASYNCFILL_ORDER_ORDER_H

#include "order/wait.h"

/* What order_before leaves for order_after. */
struct ordering {
    enum effect effect;
    struct route_ticket ticket;
    struct wait wait;
    struct route_cover cover;
};

void order_before(struct call *call, struct ordering *ordering);

/* Makes the call, unless an event of ours has to answer for its stream. */
CUresult order_call(const struct call *call, const struct ordering *ordering);

/* Returns the result that the program gets. */
CUresult order_after(struct call *call, const struct ordering *ordering, CUresult result);

/* All three, for a rewrite that only changes a call's arguments. */
CUresult order_forward(struct call *call);

#endif
