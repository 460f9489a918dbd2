/* Whether a step is a valid call at this point, races aside. */
#include "system/random/gate.h"

static bool place_is_usable(const struct program *program, const struct program_step *step,
                            struct operand place, unsigned allowed, bool is_source)
{
    if (!allowed)
        return true;
    unsigned memory = memory_at(program, place);
    if (!(memory & allowed) || place.first + step->count > BUFFER_WORDS)
        return false;
    if ((step_types[step->kind].traits & LARGE) &&
        program->buffers[place.buffer].bytes < WIDE_BYTES)
        return false;
    if ((memory & IN_TABLES) && place.first % step_words(program, step, place))
        return false;
    if (memory == IN(PAGEABLE) && (allowed & IN(DEVICE)))
        return program->features & WITH_HMM;
    /* Beyond safe mode, kernels may not talk through a variable. */
    bool by_kernel = (step_types[step->kind].traits & KERNEL) || step->kind == STEP_CAPTURE_BEGIN;
    bool kernel_writes = is_source ? step_types[step->kind].traits & ADDRESS : by_kernel;
    if (memory == IN(SYMBOL) && kernel_writes && program->contract != CONTRACT_SAFE)
        return false;
    bool from_peer = is_source && step->kind == STEP_COPY_ASYNC && memory == IN(DEVICE);
    return (backing_at(program, place) & IN_HOST) || from_peer ||
           program->buffers[place.buffer].device == step->device;
}

static bool are_apart(const struct program_step *step)
{
    return step->dst.buffer != step->src.buffer ||
           step->dst.first + step->count <= step->src.first ||
           step->src.first + step->count <= step->dst.first;
}

static bool is_copy_usable(const struct program *program, const struct program_step *step)
{
    return are_apart(step) &&
           ((memory_at(program, step->dst) | memory_at(program, step->src)) & IN_DEVICE);
}

/* A source that cannot be read during the call may hold any address, which ends routing in the
 * process. A program for safe mode alone never runs in a process that routes. */
static bool may_have_source(const struct order_model *model, const struct program_step *step)
{
    const struct program *program = model->program;
    bool may_be_filled_later = step->kind == STEP_COPY_ASYNC && model->pinned_may_change;
    unsigned unread = IN(MANAGED) | (may_be_filled_later ? IN_PINNED : 0);
    return !(memory_at(program, step->src) & unread) || program->contract == CONTRACT_SAFE ||
           (program->features & WITH_UNREAD_SOURCES);
}

static bool fits_beside_capture(const struct order_model *model, const struct program_step *step)
{
    const struct program_step *capture = &model->graph;
    unsigned traits = step_types[step->kind].traits;
    bool relaxed = capture->form % 3 == 2;
    if ((traits & WHOLE_DEVICE) || (!relaxed && !(traits & QUIET)))
        return false;
    if (!(traits & (IN_STREAM | BLOCKING)) || step->device != capture->device)
        return true;
    return step->stream != capture->stream &&
           (step->stream != STREAM_LEGACY || !stream_blocks(capture->stream));
}

static bool is_created(unsigned stream)
{
    return stream != STREAM_LEGACY && stream != STREAM_PER_THREAD;
}

/* The table, and so any kernel that follows it, is on the first device. */
static bool may_be_in_table(const struct program *program, struct operand target)
{
    if (memory_at(program, target) & IN_HOST)
        return program->features & WITH_HOST_ADDRESSES;
    return program->buffers[target.buffer].device == 0;
}

static bool kind_admits(const struct order_model *model, const struct program_step *step)
{
    const struct program *program = model->program;
    if (step_types[step->kind].traits & ADDRESS)
        return may_be_in_table(program, step->src);
    switch (step->kind) {
    case STEP_STORE_BEFORE:
        return step->dst.first + step->count == BUFFER_WORDS;
    case STEP_STORE_THROUGH:
    case STEP_LOAD_THROUGH:
        return model_holds_address(model, step->src);
    case STEP_WRITE_VARIABLE:
        return step->dst.first == 0;
    case STEP_MEMSET_2D:
        return step->count % ROW_WORDS == 0;
    case STEP_COPY:
    case STEP_COPY_ASYNC:
        return is_copy_usable(program, step) && may_have_source(model, step);
    case STEP_HOST_COPY:
        return are_apart(step);
    case STEP_END_THREAD:
        return step->thread != 0;
    case STEP_RECORD:
        return event_device(program, step->event) == step->device;
    case STEP_WAIT_EVENT:
    case STEP_SYNC_EVENT:
    case STEP_QUERY_EVENT:
        return model->events_recorded >> step->event & 1;
    case STEP_REMAKE_STREAM:
    case STEP_CAPTURE_BEGIN:
        return is_created(step->stream);
    case STEP_CAPTURE_END:
        return model->graph_state == GRAPH_CAPTURING && step->thread == model->graph.thread &&
               step->device == model->graph.device;
    case STEP_GRAPH_LAUNCH:
        return model->graph_state == GRAPH_READY && step->device == model->graph.device;
    case STEP_GATE_OPEN:
        return model->gate;
    case STEP_ALLOCATE_BARELY:
    case STEP_LAUNCH_WITH_HEAP:
        return model->device_is_full;
    case STEP_TRIM_BY_DEVICE:
        return model->pool_streams;
    case STEP_TRIM_BY_STREAM:
        return model->pool_streams == 1U << order_stream_index(step);
    default:
        return true;
    }
}

bool model_admits(const struct order_model *model, const struct program_step *step)
{
    const struct program *program = model->program;
    const struct step_type *type = &step_types[step->kind];
    return (!(type->traits & SAFE_ONLY) || program->contract == CONTRACT_SAFE) &&
           !((type->traits & ALLOCATES) && model->device_is_full) &&
           place_is_usable(program, step, step->dst, type->dst_memory, false) &&
           place_is_usable(program, step, step->src, type->src_memory, true) &&
           (model->graph_state != GRAPH_CAPTURING || fits_beside_capture(model, step)) &&
           (!model->gate || gate_admits(program, step)) && kind_admits(model, step);
}
