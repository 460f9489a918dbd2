/* cudaMemset3D reaches the driver as one 2D memset per slice, and a write may not be held back to
 * see whether more follow. So a run of slices is submitted as an open box, which later slices join
 * for as long as the GPU has not closed it. */
#include "rewrite/slices.h"

#include "order/submit.h"
#include "rewrite/rewrite.h"
#include "rewrite/write.h"
#include "track/imports.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <stdlib.h>
#include <string.h>

/* Opening costs about three memsets. It is done at the fourth slice of a run, or at the first if
 * the last run of that geometry was long. */
enum {
    OPEN_AT = 4,
    LONG_RUN = 8
};

struct boxes {
    struct fill_run *run;
    atomic_flag in_use;
};

static THREAD_LOCAL struct {
    uint32_t context;
    uint32_t value;
    size_t value_size, width, height, pitch, slice_pitch;
    uint64_t dst;      /* of the latest slice */
    uint64_t limit;    /* the end of its allocation */
    uint64_t position; /* of the submission that carries it */
    bool opened;       /* whether that is an open box */
    unsigned count;
} run;

static bool is_same_geometry(const struct call *call, const struct fill_shape *shape)
{
    return run.context == call->context->id && run.width == shape->width &&
           run.height == shape->height && run.pitch == shape->pitch &&
           run.value_size == shape->value_size;
}

static bool continues_run(const struct call *call, const struct fill_shape *shape)
{
    return is_same_geometry(call, shape) && run.position == work_position() &&
           memcmp(&run.value, shape->value, shape->value_size) == 0;
}

void *slices_start(const struct context *context)
{
    (void)context;
    return calloc(1, sizeof(struct boxes));
}

void slices_end(void *state)
{
    struct boxes *boxes = state;
    fill_run_forget(boxes->run);
    free(boxes);
}

static struct boxes *take(const struct context *context)
{
    struct boxes *boxes = context->rewrites[REWRITE_slices];
    return atomic_flag_test_and_set_explicit(&boxes->in_use, memory_order_acquire) ? NULL : boxes;
}

static void give_back(struct boxes *boxes)
{
    atomic_flag_clear_explicit(&boxes->in_use, memory_order_release);
}

/* Of the row's preconditions, those that can fail with no new work in between. */
static bool is_still_permitted(const struct context *context)
{
    return !context->faulted && !context->syncs_memops && imports_are_hooked() &&
           !process_has_stopped();
}

bool slices_append(const struct context *context, uint64_t dst)
{
    if (!run.opened || run.context != context->id || dst != run.dst + run.slice_pitch ||
        dst + run.pitch * (run.height - 1) + run.width > run.limit || !is_still_permitted(context))
        return false;
    struct boxes *boxes = take(context);
    if (!boxes)
        return false;
    bool joined = !in_flight_elsewhere(context) && run.position == work_position() &&
                  fill_run_extend(boxes->run);
    give_back(boxes);
    if (joined) {
        run.dst = dst;
        run.count++;
    }
    return joined;
}

/* Returns whether more slices are likely to follow this one. */
static bool observe(const struct call *call, const struct write *write)
{
    const struct fill_shape *shape = &write->shape;
    uint64_t step = shape->dst - run.dst;
    bool follows = continues_run(call, shape) && shape->dst > run.dst &&
                   run.limit == write->region->end && step / shape->pitch >= shape->height &&
                   (run.count == 1 || step == run.slice_pitch);
    bool was_long = !follows && is_same_geometry(call, shape) && run.count >= LONG_RUN;
    if (follows)
        run.slice_pitch = step;
    run.count = follows ? run.count + 1 : 1;
    run.context = call->context->id;
    memcpy(&run.value, shape->value, shape->value_size);
    run.value_size = shape->value_size;
    run.width = shape->width;
    run.height = shape->height;
    run.pitch = shape->pitch;
    run.dst = shape->dst;
    run.limit = write->region->end;
    run.position = work_position() + 1; /* whatever carries it; only a guess, if nothing opens */
    run.opened = false;
    return was_long || run.count >= OPEN_AT;
}

static bool open_box(struct call *call, const struct write *write, struct boxes *boxes)
{
    struct fill_shape box = write->shape;
    box.slice_pitch = run.slice_pitch;
    if (!boxes->run) {
        CUstreamCaptureMode mode = capture_relax();
        fill_run_create(&boxes->run);
        capture_restore(mode);
    }
    if (!boxes->run)
        return false;
    process_note(PROCESS_OPEN_BOXES);
    uint64_t before = work_position();
    struct submission submission = call->submission;
    submission.work.ours = true;
    struct route_ticket ticket = submit_before(call, &submission);
    if (fill_run_open(engine_module(call->context), boxes->run, &box, CU_STREAM_LEGACY))
        return false;
    run.position = submit_after(call, &submission, ticket);
    /* Work that another thread slipped in may be behind the box, and later slices behind that. */
    run.opened = run.position == before + 1;
    return true;
}

enum reason slices_screen(const struct call *call)
{
    bool is_plane = call->memset.height > 1 && call->memset.region.kind == MEMORY_DEVICE;
    return is_plane && call->stream && call->stream->kind == STREAM_LEGACY ? REASON_NONE
                                                                           : REASON_UNRELATED;
}

enum reason slices_attempt(struct call *call)
{
    struct write write;
    enum reason reason = write_from_memset(call, &write);
    if (reason)
        return reason;
    if (continues_run(call, &write.shape) && slices_append(call->context, write.shape.dst))
        return rewrite_done(call, CUDA_SUCCESS);
    struct pending_work pending = work_pending(call->context, NULL);
    if (!engine_may_launch(call->context, &pending) || !observe(call, &write))
        return REASON_NO_GAIN;
    struct boxes *boxes = take(call->context);
    if (!boxes)
        return REASON_NO_GAIN;
    bool opened = open_box(call, &write, boxes);
    give_back(boxes);
    return opened ? rewrite_done(call, CUDA_SUCCESS) : REASON_NO_GAIN;
}
