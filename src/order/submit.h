/* The steps around any work that goes to the driver, the program's or ours: pay or mark the debt,
 * order it among the lanes, and track it. */
#ifndef ASYNCFILL_ORDER_SUBMIT_H
#define ASYNCFILL_ORDER_SUBMIT_H

#include "order/route.h"
#include "track/call.h"

extern const struct uses uses_nothing;
extern const struct uses uses_anything;

/* With no call->stream, the work may go to any context. */
struct route_ticket submit_before(struct call *call, const struct submission *submission);

/* Once the driver has taken the work. Returns its number. */
uint64_t submit_after(struct call *call, const struct submission *submission,
                      struct route_ticket ticket);

/* Whether unread work in the stream needs neither step beforehand, once the debt has its marker. If
 * so, submit_repeat stands for the step after. */
bool submit_can_repeat(const struct stream *stream, bool is_kernel);
void submit_repeat(struct stream *stream, bool is_kernel);

#endif
