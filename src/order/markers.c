#include "order/markers.h"

#include "base/driver.h"

#include <stdlib.h>

static struct marker *create(const struct context *context)
{
    struct marker *marker = calloc(1, sizeof *marker);
    if (!marker)
        return NULL;
    struct context_switch entered = context_enter(context);
    CUresult result = driver.event_create(&marker->event, event_flags(context->sleeps));
    context_leave(entered);
    if (result == CUDA_SUCCESS)
        return marker;
    free(marker);
    return NULL;
}

bool markers_record(struct marker **newest, const struct stream *stream, uint64_t epoch,
                    marker_test *is_needed, const void *state)
{
    struct marker **link = newest;
    for (uint64_t next = epoch; *link; link = &(*link)->older) {
        if (!(*link)->holders && !is_needed(state, (*link)->epoch, next))
            break;
        next = (*link)->epoch;
    }
    /* A new one starts as the oldest, where it is found again if the record fails. */
    if (!*link && !(*link = create(stream->context)))
        return false;
    struct marker *marker = *link;
    if (driver.event_record(marker->event, stream->handle) != CUDA_SUCCESS)
        return false;
    *link = marker->older;
    marker->older = *newest;
    marker->epoch = epoch;
    *newest = marker;
    return true;
}

struct marker *markers_before(struct marker *newest, uint64_t before)
{
    while (newest && newest->epoch >= before)
        newest = newest->older;
    return newest;
}

void markers_free(struct marker *newest)
{
    while (newest) {
        struct marker *older = newest->older;
        free(newest);
        newest = older;
    }
}
