/* Launching a kernel, running its body, and what the body may call. */
#include "api.h"

#include <limits.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BLOCK_DEPTH = 64,
    NULL_PAGE_SIZE = 1 << 16
};

static _Thread_local struct running {
    struct sim_context *context;
    jmp_buf faulted;
} * running;

static bool shape_is_valid(const CUlaunchConfig *config)
{
    uint64_t threads = (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ;
    return threads && threads <= MAX_BLOCK_THREADS && config->blockDimX <= MAX_BLOCK_THREADS &&
           config->blockDimZ <= MAX_BLOCK_DEPTH && config->gridDimX - 1 < INT_MAX &&
           config->gridDimY - 1 < USHRT_MAX && config->gridDimZ - 1 < USHRT_MAX;
}

static const void *packed_parameters(void **extra, size_t needed)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return NULL;
    }
    return size && *size >= needed ? buffer : NULL;
}

static CUresult copy_parameters(struct action *action, void **parameters, void **extra)
{
    const struct registered_kernel *kernel = action->kernel;
    const void *packed = extra ? packed_parameters(extra, kernel->size) : NULL;
    if ((parameters && extra) || (kernel->count && !parameters && !packed))
        return CUDA_ERROR_INVALID_VALUE;
    action->byte_count = kernel->size;
    action->bytes = must_allocate(kernel->size);
    if (packed)
        memcpy(action->bytes, packed, kernel->size);
    for (size_t i = 0; parameters && i < kernel->count; i++)
        memcpy(action->bytes + kernel->offsets[i], parameters[i],
               kernel->description.parameter_sizes[i]);
    return CUDA_SUCCESS;
}

static bool fits_clusters(const CUlaunchConfig *config, const struct action *action)
{
    struct sim_kernel_traits traits = kernel_traits(action->kernel);
    for (unsigned i = 0; i < config->numAttrs && !traits.cluster[0]; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(traits.cluster, &config->attrs[i].value.clusterDim, sizeof traits.cluster);
    for (size_t i = 0; i < LENGTH(traits.cluster); i++)
        if (traits.cluster[i] && action->grid[i] % traits.cluster[i])
            return false;
    return traits.cluster[0] || !traits.needs_cluster;
}

CUresult launch_describe(struct action *action, struct sim_context *context,
                         const CUlaunchConfig *config, const void *function, void **parameters,
                         void **extra)
{
    const struct sim_function *code = NULL;
    TRY(function_in_context(function, context, &code));
    if (!shape_is_valid(config) || config->sharedMemBytes > function_shared_limit(code))
        return CUDA_ERROR_INVALID_VALUE;
    *action = (struct action){
        .kind = KERNEL,
        .kernel = code->kernel,
        .code = code,
        .code_id = code->id,
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .shared_bytes = config->sharedMemBytes,
        .texture = context->texture,
    };
    if (!fits_clusters(config, action))
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    TRY(copy_parameters(action, parameters, extra));
    CUresult refusal = action->kernel->uses_heap ? heap_ensure(context) : CUDA_SUCCESS;
    if (refusal)
        free(action->bytes);
    return refusal;
}

CUresult launch(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    struct sim_stream *stream;
    struct action action;
    TRY(stream_use(config->hStream, &stream));
    TRY(launch_describe(&action, stream->object.context, config, function, parameters, extra));
    for (unsigned i = 0; i < config->numAttrs; i++)
        model.counters[SIM_EARLY_STARTS] +=
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            config->attrs[i].value.programmaticStreamSerializationAllowed;
    return stream_submit(stream, &action, ASYNCHRONOUS);
}

static enum sim_step call_body(struct sim_work *work, struct sim_launch *given)
{
    struct running frame = {.context = work->context};
    running = &frame;
    if (setjmp(frame.faulted)) {
        running = NULL;
        return SIM_FAULT;
    }
    enum sim_step step = work->action.kernel->description.body(given);
    running = NULL;
    return step;
}

static uint64_t sms_wanted(const struct action *action)
{
    uint64_t threads = 1;
    for (size_t i = 0; i < 3; i++)
        if (__builtin_mul_overflow(threads, (uint64_t)action->grid[i] * action->block[i], &threads))
            return UINT64_MAX;
    return (threads - 1) / THREADS_PER_SM + 1;
}

enum advance perform_kernel(struct sim_work *work)
{
    const struct action *action = &work->action;
    uint64_t *held = &model.sms_held[work->context->device];
    bool first = !work->started;
    if (first && *held >= model.settings[SIM_SMS])
        return STUCK;
    work->started = true;

    struct sim_launch given = {.shared_bytes = action->shared_bytes, .texture = action->texture};
    memcpy(given.grid, action->grid, sizeof given.grid);
    memcpy(given.block, action->block, sizeof given.block);
    memcpy(given.state, work->state, sizeof given.state);
    for (size_t i = 0; i < action->kernel->count; i++)
        given.parameters[i] = action->bytes + action->kernel->offsets[i];
    enum sim_step step = call_body(work, &given);

    if (step == SIM_FAULT)
        context_fault(work->context);
    model.counters[SIM_KERNELS_RUN] += step == SIM_DONE;
    if (step != SIM_WAITING)
        return FINISHED;
    memcpy(work->state, given.state, sizeof given.state);
    if (!first)
        return STUCK;
    uint64_t idle = model.settings[SIM_SMS] - *held;
    work->sms = sms_wanted(action) < idle ? sms_wanted(action) : idle;
    *held += work->sms;
    return ADVANCED;
}

static _Noreturn void fault(void)
{
    if (!running)
        fatal(EXIT_FAILURE, "a function for kernels was called outside one");
    longjmp(running->faulted, 1);
}

static void *view(const struct allocation *allocation, uint64_t address, size_t size)
{
    size_t offset = address - allocation->address;
    unsigned char *bytes = allocation->bytes + offset;
    return allocation->decoy ? memcpy(allocation->decoy + offset, bytes, size) : bytes;
}

EXPORT void *sim_memory(uint64_t address, size_t size)
{
    if (!running) {
        model_lock();
        void *bytes = allocation_bytes(address, size);
        if (!bytes)
            bytes = heap_bytes(NULL, address, size);
        model_unlock();
        return bytes;
    }
    const struct allocation *allocation = allocation_holding(address, size);
    if (allocation && context_reaches(running->context, allocation))
        return view(allocation, address, size);
    void *in_heap = heap_bytes(running->context, address, size);
    if (in_heap)
        return in_heap;
    if (!model.settings[SIM_HMM] || address_is_ours(address) || address < NULL_PAGE_SIZE)
        fault();
    return (void *)(uintptr_t)address;
}

EXPORT uint64_t sim_malloc(size_t size)
{
    if (!running)
        fault();
    return heap_allocate(running->context, size);
}

EXPORT uint64_t sim_variable(const char *name)
{
    uint64_t address = 0;
    size_t size;
    if (!running || variable_locate(running->context, name, &address, &size))
        fault();
    return address;
}

EXPORT uint64_t sim_texture(uint64_t texture)
{
    uint64_t address = running ? texture_address(texture) : 0;
    if (!address)
        fault();
    return address;
}
