#include "system/random/gate.h"

/* How much a call on managed memory or between devices waits for is not documented. */
bool gate_admits(const struct program *program, const struct program_step *step)
{
    const struct step_type *type = &step_types[step->kind];
    if (!(type->traits & EXACT) || (step->kind == STEP_WAIT_EVENT && step->stream == STREAM_LEGACY))
        return false;
    if ((type->traits & KERNEL) || step->kind == STEP_ADVISE)
        return true;
    if (step->kind == STEP_COPY_ASYNC && program->buffers[step->src.buffer].device != step->device)
        return false;
    unsigned memory = (type->dst_memory ? backing_at(program, step->dst) : 0) |
                      (type->src_memory ? backing_at(program, step->src) : 0);
    return !(memory & IN(MANAGED));
}

/* Work in the legacy stream that is unfinished, and that the step's blocking stream is not behind.
 */
static step_set later_legacy_work(struct order_model *model, const struct program_step *step)
{
    struct happens_before *order = &model->actual;
    if (!stream_blocks(step->stream))
        return 0;
    return order->devices[step->device].streams[STREAM_LEGACY] & ~*order_stream(order, step) &
           ~order->host;
}

bool gate_may_stick(struct order_model *model, const struct program_step *step)
{
    /* The wait may put its stream behind the barrier, though it need not. */
    if (step->kind == STEP_WAIT_EVENT && (later_legacy_work(model, step) & model->gate))
        return true;
    return model->actual.host & model->gate;
}

bool shows_end_of_barrier(struct order_model *model, const struct program_step *step)
{
    bool is_query = step->kind == STEP_QUERY_STREAM;
    step_set telling = is_query && step->finished ? ~(step_set)0 : model->gate;
    return (is_query || step->kind == STEP_SYNC_STREAM) &&
           (later_legacy_work(model, step) & telling);
}
