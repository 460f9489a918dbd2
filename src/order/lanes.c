#include "order/lanes.h"

#include "base/driver.h"
#include "base/rules.h"
#include "order/wait.h"
#include "track/process.h"

#include <string.h>

static bool is_reusable(const struct lane *lane)
{
    return !lane->stream && lane->last <= lane->finished;
}

bool lanes_add(struct lanes *lanes, struct stream *stream)
{
    int index = lanes->taken;
    while (index < lanes->count && !is_reusable(&lanes->lane[index]))
        index++;
    lanes->taken = index + (index < LANES_MAX);
    if (index == LANES_MAX)
        return false;
    lanes->count += index == lanes->count;
    struct lane *lane = &lanes->lane[index];
    if (process_has(PROCESS_ROUTED))
        memset(lane->waited, 0, sizeof lane->waited);
    lane->stream = stream;
    stream->lane = index;
    return true;
}

void lanes_remove(struct lanes *lanes, struct stream *stream)
{
    struct lane *lane = &lanes->lane[stream->lane];
    lanes_seal(lanes, stream->lane);
    lanes_give_back(lanes, stream->lane);
    lane->covered = (struct span){0};
    lane->stream = NULL;
    if (is_reusable(lane) && stream->lane < lanes->taken)
        lanes->taken = stream->lane;
    stream->lane = -1;
}

struct recording {
    const struct lanes *lanes;
    const struct lane *lane;
};

static bool is_needed(const void *state, uint64_t epoch, uint64_t next)
{
    const struct recording *recording = state;
    const struct lanes *lanes = recording->lanes;
    if (epoch <= recording->lane->finished)
        return false;
    if (epoch < lanes->awaited_before || (epoch <= lanes->owed && lanes->owed < next))
        return true;
    for (const struct lane *lane = lanes->lane; lane < lanes->lane + lanes->count; lane++)
        if (lane != recording->lane && lane->covered.from < epoch && epoch < lane->covered.before &&
            lane->covered.before <= next && rule(ROUTE_OLD_MARKERS))
            return true;
    return false;
}

/* If an event call fails, waiting on the host is the one way left to keep the order. */
static void record_up_to(struct lanes *lanes, struct lane *lane, uint64_t epoch)
{
    if (!lane->stream || epoch <= marker_epoch(lane->newest) || epoch <= lane->finished)
        return;
    lane->ours_at = ++lanes->clock;
    if (markers_record(&lane->newest, lane->stream, epoch, is_needed,
                       &(struct recording){lanes, lane}))
        return;
    driver.stream_synchronize(lane->stream->handle);
    lane->finished = epoch;
}

/* The marker may be all that puts the stream behind a real barrier: if one has come since the
 * program's work there, or the latest call there failed. */
static void record_last(struct lanes *lanes, int index)
{
    struct lane *lane = &lanes->lane[index];
    if (lane->stream && (lane->own || lane->last > lane->covered.before))
        lanes_borrow(lanes, index);
    record_up_to(lanes, lane, lane->last);
}

void lanes_seal(struct lanes *lanes, int index)
{
    struct lane *lane = &lanes->lane[index];
    /* Work below the floor was sealed before the barrier, if anything needed it to be. */
    if (lane->last < lanes->epoch && lane->last > lanes->floor)
        record_last(lanes, index);
}

void lanes_seal_all(struct lanes *lanes)
{
    for (int index = 0; index < lanes->count; index++)
        lanes_seal(lanes, index);
}

void lanes_enter(struct lanes *lanes, int index)
{
    struct lane *lane = &lanes->lane[index];
    if (rule(ROUTE_EXACT_MARKER))
        lanes_seal(lanes, index);
    if (lane->finished >= lane->last)
        lane->finished = lanes->epoch - 1;
    lane->last = lanes->epoch;
    lane->entered_at = ++lanes->clock;
}

static bool is_never_needed(const void *state, uint64_t epoch, uint64_t next)
{
    (void)state, (void)epoch, (void)next;
    return false;
}

static bool lacks_own_marker(const struct lane *lane)
{
    return lane->stream && !lane->borrowed && !lane->own && lane->covered.before > lane->finished &&
           lane->covered.before > marker_epoch(lane->newest);
}

void lanes_mark_own(struct lanes *lanes)
{
    for (struct lane *lane = lanes->lane; lane < lanes->lane + lanes->count; lane++)
        if (lane->covered.before > lanes->floor && lacks_own_marker(lane) &&
            !stream_in_capture(lane->stream) &&
            markers_record(&lane->own_markers, lane->stream, 0, is_never_needed, NULL)) {
            lane->own = marker_hold(lane->own_markers);
            lane->ours_at = ++lanes->clock;
        }
}

bool lanes_can_borrow(struct lanes *lanes)
{
    for (struct lane *lane = lanes->lane; lane < lanes->lane + lanes->count; lane++) {
        if (lane->covered.before > lanes->floor || !lacks_own_marker(lane))
            continue;
        if (relaxed_query(lane->stream->handle) != CUDA_SUCCESS)
            return false;
        lane->finished = lane->covered.before;
    }
    return true;
}

void lanes_borrow(struct lanes *lanes, int index)
{
    struct lane *lane = &lanes->lane[index];
    uint64_t own = lane->covered.before;
    lane->ours_at = ++lanes->clock;
    /* Work of this epoch stands for all that we could wait for, and no write comes in it. But if it
     * has a marker, legacy work may have come since. */
    if (lane->borrowed || (own == lanes->epoch && !lane->own) || !rule(ROUTE_OWN_WORK))
        return;
    if (!lane->own && own > lane->finished) {
        record_up_to(lanes, lane, own);
        lane->own = own > lane->finished ? marker_hold(lane->newest) : NULL;
    }
    lane->borrowed = true;
}

void lanes_give_back(struct lanes *lanes, int index)
{
    struct lane *lane = &lanes->lane[index];
    marker_let_go(lane->own);
    lane->own = NULL;
    lane->borrowed = false;
}

void lanes_end(struct lanes *lanes, int index, uint64_t clock)
{
    struct lane *lane = &lanes->lane[index];
    lanes->taken = 0;
    if (lane->own_at > clock)
        return;
    bool is_idle = lane->entered_at <= clock && !lane->writers;
    lanes_give_back(lanes, index);
    lane->covered.from = lane->covered.before;
    /* With pools, a synchronise has to reach the driver to trim them. */
    lane->borrowed = !is_idle || (lane->ours_at > clock && !process_has(PROCESS_POOLS));
    if (is_idle)
        lane->finished = lane->last;
}

bool lanes_is_settled(const struct lanes *lanes, int index, uint64_t epoch)
{
    return epoch <= lanes->floor || epoch <= lanes->lane[index].finished;
}

static bool wait_on(struct lanes *lanes, const struct stream *stream, int other,
                    const struct marker *marker, uint64_t epoch)
{
    if (stream->lane >= 0) {
        uint64_t *waited = &lanes->lane[stream->lane].waited[other];
        if (*waited >= epoch)
            return false;
        *waited = marker->epoch;
        lanes_borrow(lanes, stream->lane); /* work of the program's may not follow, or may fail */
    }
    if (driver.stream_wait(stream->handle, marker->event, 0) != CUDA_SUCCESS)
        driver.event_synchronize(marker->event);
    return true;
}

bool lanes_wait(struct lanes *lanes, const struct stream *stream, int other, uint64_t epoch)
{
    struct lane *lane = &lanes->lane[other];
    if (other == stream->lane || lanes_is_settled(lanes, other, epoch))
        return false;
    if (marker_epoch(lane->newest) < epoch)
        record_last(lanes, other);
    return epoch > lane->finished && lane->newest &&
           wait_on(lanes, stream, other, lane->newest, epoch);
}

void lanes_cover(struct lanes *lanes, const struct stream *stream)
{
    for (int other = 0; other < lanes->count; other++) {
        const struct lane *lane = &lanes->lane[other];
        lanes_wait(lanes, stream, other,
                   lane->last < lanes->epoch ? lane->last : marker_epoch(lane->newest));
    }
}

struct marker *lanes_marker(struct lanes *lanes, int index, struct span span)
{
    struct lane *lane = &lanes->lane[index];
    if (lane->last < span.before && lane->last > span.from)
        lanes_seal(lanes, index);
    struct marker *marker =
        rule(ROUTE_OLD_MARKERS) ? markers_before(lane->newest, span.before) : lane->newest;
    uint64_t epoch = marker_epoch(marker);
    return epoch > span.from && epoch > lane->finished ? marker : NULL;
}

void lanes_catch_up(struct lanes *lanes, int index)
{
    const struct lane *lane = &lanes->lane[index];
    for (int other = 0; other < lanes->count; other++) {
        const struct marker *marker =
            other == index ? NULL : lanes_marker(lanes, other, lane->covered);
        if (marker)
            wait_on(lanes, lane->stream, other, marker, marker->epoch);
    }
}
