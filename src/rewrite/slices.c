#include "rewrite/slices.h"

#include "rewrite/state.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <string.h>

/* Opening costs about three memsets. It is done at the fourth slice of a run, or at the first if
 * the last run of that geometry was long. */
enum {
    OPEN_AT = 4,
    LONG_RUN = 8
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

static bool take(struct rewrites *rewrites)
{
    return !atomic_flag_test_and_set_explicit(&rewrites->run_in_use, memory_order_acquire);
}

static void give_back(struct rewrites *rewrites)
{
    atomic_flag_clear_explicit(&rewrites->run_in_use, memory_order_release);
}

bool slices_extend(struct call *call, const struct fill_shape *shape)
{
    if (!run.opened || !call->context || call->stream != &call->context->legacy ||
        shape->dst != run.dst + run.slice_pitch ||
        shape->dst + shape->pitch * (shape->height - 1) + shape->width > run.limit ||
        process.bypassed || option(OPTION_EXCLUDE))
        return false;
    struct rewrites *rewrites = call->context->rewrites;
    if (!take(rewrites))
        return false;
    bool joined = !in_flight_elsewhere(call->context) && continues_run(call, shape) &&
                  fill_run_extend(rewrites->run);
    give_back(rewrites);
    if (!joined)
        return false;
    run.dst = shape->dst;
    run.count++;
    call->facts.dst_memory = MEMORY_DEVICE;
    call->facts.reason = REASON_REWRITTEN;
    call_leave_untimed(call);
    return true;
}

/* Returns whether more slices are likely to follow this one. */
static bool observe(const struct call *call, const struct write *write)
{
    const struct fill_shape *shape = &write->shape;
    uint64_t step = shape->dst - run.dst;
    bool follows = continues_run(call, shape) && shape->dst > run.dst &&
                   run.limit == write->place->end && step / shape->pitch >= shape->height &&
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
    run.limit = write->place->end;
    run.position = work_position() + 1; /* whatever carries it; only a guess, if nothing opens */
    run.opened = false;
    return was_long || run.count >= OPEN_AT;
}

static bool open_box(struct call *call, const struct write *write, struct submission *submission)
{
    struct rewrites *rewrites = call->context->rewrites;
    struct fill_shape box = write->shape;
    box.slice_pitch = run.slice_pitch;
    if (!rewrites->run) {
        CUstreamCaptureMode mode = capture_relax();
        fill_run_create(&rewrites->run);
        capture_restore(mode);
    }
    if (!rewrites->run)
        return false;
    uint64_t before = work_position();
    submission->work.ours = true;
    submit_before(call, submission);
    if (fill_run_open(rewrites->module, rewrites->run, &box, CU_STREAM_LEGACY) != CUDA_SUCCESS)
        return false;
    run.position = submit_after(call, submission);
    /* Work that another thread slipped in may be behind the box, and later slices behind that. */
    run.opened = run.position == before + 1;
    return true;
}

bool slices_open(struct call *call, const struct outlook *outlook, const struct write *write,
                 struct submission submission)
{
    if (write->shape.height == 1 || call->stream->kind != STREAM_LEGACY ||
        write->place->kind != MEMORY_DEVICE || !engine_may_launch(call->context, outlook) ||
        !observe(call, write))
        return false;
    struct rewrites *rewrites = call->context->rewrites;
    if (!take(rewrites))
        return false;
    bool opened = open_box(call, write, &submission);
    give_back(rewrites);
    return opened;
}
