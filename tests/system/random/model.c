#include "system/random/model.h"

#include "system/random/feature.h"
#include "system/random/gate.h"

/* Where a step falls in each of the two orders. */
struct position {
    step_set self, actual, plain;
};

void model_start(struct order_model *model, const struct program *program)
{
    *model = (struct order_model){.program = program};
    for (unsigned buffer = 0; buffer < program->buffer_count; buffer++) {
        if (1U << program->buffers[buffer].memory & IN_TABLES)
            continue;
        model->contents[buffer].defined = (1U << BUFFER_WORDS) - 1;
        for (unsigned i = 0; i < BUFFER_WORDS; i++)
            model->contents[buffer].words[i] = initial_word(buffer, i);
    }
}

/* A memset or upload that force mode orders only against users of its own bytes. */
static bool may_be_routed(const struct program *program, const struct program_step *step)
{
    const struct step_type *type = &step_types[step->kind];
    bool in_default_stream = (type->traits & BLOCKING) ||
                             (step->kind == STEP_MEMSET_ASYNC && step->stream == STREAM_LEGACY);
    if ((type->traits & COPIES) && !(backing_at(program, step->src) & IN_PINNED))
        return false;
    return in_default_stream && type->dst_memory &&
           (memory_at(program, step->dst) & (IN(DEVICE) | IN(POOL) | IN(TABLE)));
}

static void wait_openly(struct order_model *model, step_set steps)
{
    model->actual.host |= steps;
    model->plain.host = model->actual.host;
}

/* What a call that submits work also waits for. */
static void hold_the_host(struct order_model *model, const struct program_step *step,
                          struct position at)
{
    const struct step_type *type = &step_types[step->kind];
    unsigned dst = type->dst_memory ? backing_at(model->program, step->dst) : 0;
    unsigned src = type->src_memory ? backing_at(model->program, step->src) : 0;
    switch (step->kind) {
    case STEP_UPLOAD:
    case STEP_LARGE_UPLOAD:
    case STEP_PUBLISH:
    case STEP_PUBLISH_HALF:
        /* Only the source has been dealt with: the write may still be on its way. */
        if (dst != IN(MANAGED))
            model->actual.host |= at.actual;
        return;
    case STEP_MEMSET:
    case STEP_MEMSET_32:
    case STEP_MEMSET_2D:
        if (dst & IN_HOST)
            model->actual.host |= at.actual | at.self;
        return;
    case STEP_COPY:
    case STEP_SEND:
    case STEP_HOST_COPY:
        if ((dst | src) & (IN_PINNED | IN(PAGEABLE)))
            model->actual.host |= at.actual | at.self;
        return;
    case STEP_DOWNLOAD:
    case STEP_DOWNLOAD_ASYNC:
    case STEP_LARGE_DOWNLOAD:
    case STEP_LARGE_DOWNLOAD_ASYNC:
        wait_openly(model, at.actual | at.self);
        return;
    case STEP_TEMPORARY:
    case STEP_PINNED_TEMPORARY:
        /* On a GPU, a program synchronises the stream and leaves nothing to the pinned free. */
        wait_openly(model, step->kind == STEP_PINNED_TEMPORARY && model->program->for_gpu
                               ? at.actual | at.self
                               : model->actual.devices[step->device].all);
        return;
    default:
        return;
    }
}

static struct position submit(struct order_model *model, const struct program_step *step,
                              struct position at)
{
    at.actual = order_submit(&model->actual, step, at.self);
    if (!may_be_routed(model->program, step))
        at.plain = order_submit(&model->plain, step, at.self);
    hold_the_host(model, step, at);
    return at;
}

static struct position reallocate(struct order_model *model, const struct program_step *step,
                                  struct position at)
{
    unsigned memory = memory_at(model->program, step->dst);
    if (memory == IN(POOL))
        return submit(model, step, at);
    if (memory == IN(DEVICE))
        wait_openly(model, model->actual.devices[step->device].all);
    at.actual = model->actual.host;
    at.plain = model->plain.host;
    model->actual.host |= at.self;
    model->plain.host |= at.self;
    return at;
}

/* A blocking stream does not answer for later work in the legacy stream, but the legacy stream
 * answers for other threads' work. */
static void wait_for_stream(struct order_model *model, struct program_step *step)
{
    step_set covered = order_covered(&model->actual, step);
    /* The legacy stream has the other threads' work too. So may any, as docs/modes.md says, after a
     * download that HMM would let end later. */
    bool answers_for_others =
        (model->program->features & WITH_REPLICAS) &&
        (step->stream == STREAM_LEGACY || batch_has_hmm(model->program->seed));
    if (!answers_for_others)
        step->finished = !(covered & ~model->actual.host);
    wait_openly(model, covered);
}

/* No call is made, so a barrier that was dropped cannot be made good. It may equally have been
 * kept, and lead to the gate. */
static void wait_by_polling(struct order_model *model, struct position at)
{
    bool keeps_barriers = model->program->contract == CONTRACT_SAFE;
    model->actual.host |=
        at.self | (keeps_barriers ? at.actual : at.plain) | (at.actual & model->gate);
    model->plain.host |= at.self | at.plain;
}

static void reset(struct order_model *model)
{
    unsigned step_count = model->step_count;
    model_start(model, model->program);
    model->step_count = step_count;
}

/* Follows how much of the device is free, and which synchronise would trim the pool. */
static void note_capacity(struct order_model *model, const struct program_step *step)
{
    unsigned stream = 1U << order_stream_index(step);
    switch (step->kind) {
    case STEP_FILL_DEVICE:
    case STEP_ALLOCATE_BARELY:
    case STEP_LAUNCH_WITH_HEAP:
        model->device_is_full = step->kind == STEP_FILL_DEVICE;
        return;
    case STEP_USE_POOL:
        model->pool_streams |= stream;
        return;
    case STEP_TRIM_BY_DEVICE:
    case STEP_TRIM_BY_STREAM:
        model->pool_streams = 0;
        return;
    default:
        return;
    }
}

static void end_stream(struct order_model *model, const struct program_step *step)
{
    *order_stream(&model->actual, step) = 0;
    *order_stream(&model->plain, step) = 0;
    if (model->pool_streams >> order_stream_index(step) & 1)
        model->pool_streams |= 1U << ORDER_STREAMS; /* one that no step can name */
}

/* The work in its per-thread streams goes on, and the next thread in its place has new ones. */
static void end_thread(struct order_model *model, const struct program_step *step)
{
    struct program_step own = {.thread = step->thread, .stream = STREAM_PER_THREAD};
    for (; own.device < DEVICES_MAX; own.device++)
        end_stream(model, &own);
}

/* Places a step that touches no memory. False if it is not one of those. */
static bool place_control(struct order_model *model, struct program_step *step, struct position at)
{
    const struct step_type *type = &step_types[step->kind];
    switch (step->kind) {
    case STEP_RECORD:
        at = submit(model, step, at);
        model->actual.events[step->event] = at.actual | at.self;
        model->plain.events[step->event] = at.plain | at.self;
        model->events_recorded |= 1U << step->event;
        return true;
    case STEP_WAIT_EVENT:
        order_wait_event(&model->actual, step, at.self);
        order_wait_event(&model->plain, step, at.self);
        return true;
    case STEP_SYNC_EVENT:
    case STEP_QUERY_EVENT:
        step->finished = !(model->actual.events[step->event] & ~model->actual.host);
        wait_openly(model, model->actual.events[step->event]);
        return true;
    case STEP_SYNC_STREAM:
    case STEP_QUERY_STREAM:
    case STEP_TRIM_BY_STREAM:
        wait_for_stream(model, step);
        return true;
    case STEP_SYNC_DEVICE:
    case STEP_TRIM_BY_DEVICE:
        wait_openly(model, model->actual.devices[step->device].all);
        return true;
    case STEP_POLL:
        wait_by_polling(model, submit(model, step, at));
        return true;
    case STEP_REMAKE_STREAM:
        end_stream(model, step);
        return true;
    case STEP_END_THREAD:
        end_thread(model, step);
        return true;
    case STEP_CAPTURE_BEGIN:
        model->graph = *step;
        model->graph_state = GRAPH_CAPTURING;
        return true;
    case STEP_CAPTURE_END:
        model->graph_state = GRAPH_READY;
        return true;
    case STEP_GATE_CLOSE:
        model->gate = submit(model, step, at).self;
        return true;
    case STEP_GATE_OPEN:
        model->gate = 0;
        return true;
    case STEP_LAUNCH_WITH_HEAP:
    case STEP_USE_POOL:
        submit(model, step, at);
        return true;
    case STEP_RESET:
        reset(model);
        return true;
    default:
        if (type->traits & FREES)
            wait_openly(model, model->actual.devices[step->device].all);
        return (type->traits & INERT) ||
               (!type->dst_memory && !type->src_memory && step->kind != STEP_GRAPH_LAUNCH);
    }
}

static struct position place_access(struct order_model *model, const struct program_step *step,
                                    struct position at)
{
    if (step->kind == STEP_REALLOCATE)
        return reallocate(model, step, at);
    if (step_types[step->kind].traits & (IN_STREAM | BLOCKING))
        return submit(model, step, at);
    model->actual.host |= at.self;
    model->plain.host |= at.self;
    return at;
}

static bool points_into(const struct program_step *kernel, struct access written)
{
    const struct step_type *type = &step_types[kernel->kind];
    bool by_dst = type->dst_memory && kernel->kind != STEP_STORE_BEFORE &&
                  kernel->dst.buffer == written.buffer && (written.words >> kernel->dst.first & 1);
    bool by_src = type->src_memory && kernel->src.buffer == written.buffer &&
                  (written.words >> kernel->src.first & 1);
    /* The first kernel of a temporary is handed only src. */
    if (kernel->kind == STEP_TEMPORARY && kernel->src.buffer == written.buffer &&
        (written.words >> kernel->src.first & ((1U << kernel->count) - 1)))
        return by_src;
    return by_dst || by_src;
}

/* "A write stays ordered against copies of its bytes and kernels handed a pointer into them." */
static bool force_orders_write(const struct order_model *model, const struct program_step *write,
                               const struct program_step *other)
{
    if (!may_be_routed(model->program, write))
        return false;
    struct access accesses[ACCESSES_MAX];
    unsigned count = model_accesses(model, write, accesses);
    return !(step_types[other->kind].traits & KERNEL) || points_into(other, accesses[count - 1]);
}

static bool force_orders(const struct order_model *model, const struct program_step *step,
                         step_set earlier)
{
    if (step->kind == STEP_HOST_READ || step->kind == STEP_HOST_WRITE || step->kind == STEP_STAGE)
        return true;
    for (; earlier; earlier &= earlier - 1) {
        const struct program_step *other = &model->program->steps[__builtin_ctzll(earlier)];
        if (!force_orders_write(model, step, other) && !force_orders_write(model, other, step))
            return false;
    }
    return true;
}

static bool reads_what_it_writes(const struct program_step *step)
{
    return step->kind == STEP_MIX || step->kind == STEP_GRAPH_LAUNCH ||
           step->kind == STEP_HOST_FUNCTION || step->kind == STEP_TEMPORARY ||
           (step_types[step->kind].traits & LOOP);
}

/* Enters an access, and returns the steps that it conflicts with. */
static step_set enter(struct order_model *model, struct access access, step_set self)
{
    step_set conflicts = 0;
    for (unsigned words = access.words; words; words &= words - 1) {
        struct cell *cell = &model->cells[access.buffer][__builtin_ctz(words)];
        conflicts |= cell->writer | (access.writes ? cell->readers : 0);
        if (access.writes)
            *cell = (struct cell){.writer = self};
        else
            cell->readers |= self;
    }
    return conflicts & ~self;
}

static enum legality judge_accesses(struct order_model *model, const struct program_step *step,
                                    struct position at)
{
    struct access accesses[ACCESSES_MAX];
    step_set conflicts = 0;
    for (unsigned i = 0, count = model_accesses(model, step, accesses); i < count; i++) {
        unsigned *defined = &model->contents[accesses[i].buffer].defined;
        if ((!accesses[i].writes || reads_what_it_writes(step)) && (accesses[i].words & ~*defined))
            return ILLEGAL;
        *defined |= accesses[i].words;
        conflicts |= enter(model, accesses[i], at.self);
    }
    if (conflicts & ~at.actual)
        return ILLEGAL;
    if (model->program->contract == CONTRACT_FORCE &&
        !force_orders(model, step, conflicts & ~at.plain))
        return ILLEGAL;
    return conflicts & ~at.plain ? SYNC_SENSITIVE : LEGAL;
}

/* Whether it may write pinned memory later, or wait while the host does, for all that it shows. */
static bool may_change_pinned(const struct program *program, const struct program_step *step)
{
    const struct step_type *type = &step_types[step->kind];
    unsigned memory = type->dst_memory ? backing_at(program, step->dst) : 0;
    if (type->traits & KERNEL)
        memory |= type->src_memory ? backing_at(program, step->src) : 0;
    return (type->traits & OPAQUE) || ((type->traits & IN_STREAM) && (memory & IN_HOST));
}

enum legality model_apply(struct order_model *model, struct program_step *step)
{
    struct position at = {(step_set)1 << model->step_count++, model->actual.host,
                          model->plain.host};
    enum legality verdict = LEGAL;
    step->finished = false;
    if (!place_control(model, step, at)) {
        verdict = judge_accesses(model, step, place_access(model, step, at));
        model_compute(model, step);
    }
    note_capacity(model, step);
    model->pinned_may_change |= may_change_pinned(model->program, step);
    if (gate_may_stick(model, step))
        return ILLEGAL;
    return shows_end_of_barrier(model, step) ? SYNC_SENSITIVE : verdict;
}
