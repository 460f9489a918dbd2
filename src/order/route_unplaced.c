/* Calls whose work goes to no stream that we can name. */
#include "base/options.h"
#include "base/rules.h"
#include "order/route_state.h"
#include "track/process.h"

static void make_good(struct route *route)
{
    struct lanes *lanes = &route->lanes;
    if (!route->unfinished || !rule(ROUTE_MADE_GOOD))
        return;
    struct context_switch entered = context_enter(route->context);
    route_seal(route);
    for (int index = 0; index < lanes->count; index++) {
        const struct stream *stream = lanes->lane[index].stream;
        if (!stream || stream == &route->side || stream_in_capture(stream))
            continue;
        lanes_cover(lanes, stream);
        lanes_catch_up(lanes, index);
    }
    route_cover_per_thread(route);
    context_leave(entered);
}

static void make_unreadable(struct route *route)
{
    route_count_work(route, true);
}

static void give_all_back(struct route *route)
{
    for (int index = 0; index < route->lanes.count; index++) {
        const struct stream *stream = route->lanes.lane[index].stream;
        if (!stream || stream == &route->side)
            continue;
        lanes_enter(&route->lanes, index);
        route_give_back(route, stream, route->lanes.floor);
    }
    make_unreadable(route);
    route_give_back(route, &route->context->per_thread, route->lanes.floor);
}

static void for_each_route(void (*action)(struct route *))
{
    if (option(OPTION_MODE) < MODE_OVERLAP)
        return;
    for (struct context *context = NULL; (context = context_visit_next(context));) {
        struct route *route = context->route;
        if (!route)
            continue;
        lock(route);
        action(route);
        unlock(route);
    }
}

void route_unplaced_before(bool any_stream)
{
    for_each_route(any_stream ? make_good : route_seal);
}

void route_unplaced_after(bool any_stream)
{
    for_each_route(any_stream ? give_all_back : make_unreadable);
}
