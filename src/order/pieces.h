/* The steps before a call goes to the driver as several pieces of work. */
#ifndef ASYNCFILL_ORDER_PIECES_H
#define ASYNCFILL_ORDER_PIECES_H

#include "track/call.h"
#include "track/exclusion.h"

/* Waits for all that new work in the call's stream would follow. Inside capture_relax. */
enum reason pieces_await_turn(const struct call *call);

/* How long the call may spend getting its pieces under way: a part of what they should save. */
uint64_t pieces_deadline(const struct call *call);

/* Keeps other threads' work out of the call's stream, and sees what they have put there end. With
 * `has_waited`, the caller has seen to its own earlier work. On REASON_NONE, it must end the
 * exclusion. */
enum reason pieces_begin(const struct call *call, struct exclusion *exclusion, bool has_waited);

#endif
