#include "system/random/order.h"

unsigned order_stream_index(const struct program_step *step)
{
    return step->stream + (step->stream == STREAM_PER_THREAD ? step->thread : 0);
}

step_set *order_stream(struct happens_before *order, const struct program_step *step)
{
    return &order->devices[step->device].streams[order_stream_index(step)];
}

static void extend(struct happens_before *order, const struct program_step *step, step_set steps)
{
    struct device_order *device = &order->devices[step->device];
    *order_stream(order, step) |= steps;
    device->all |= steps;
    if (stream_blocks(step->stream))
        device->blocking |= steps;
}

step_set order_submit(struct happens_before *order, const struct program_step *step, step_set self)
{
    step_set before = order->host | order_covered(order, step);
    if (stream_blocks(step->stream))
        before |= order->devices[step->device].streams[STREAM_LEGACY];
    extend(order, step, before | self);
    return before;
}

/* Not counted as a barrier, since a driver may drop a wait for an event that has happened. */
void order_wait_event(struct happens_before *order, const struct program_step *step, step_set self)
{
    extend(order, step, order->events[step->event] | self);
}

step_set order_covered(struct happens_before *order, const struct program_step *step)
{
    if (step->stream == STREAM_LEGACY)
        return order->devices[step->device].blocking;
    return *order_stream(order, step);
}
