/* The steps that allocate a block of varying size, give it work, and free it at once. On the
 * simulated driver each relies on a new block being zero, and leaves none of it so. */
#include "system/random/call.h"

enum {
    ROW_BYTES = 1000,
    PAGE_TO_ITSELF = (1 << 20) + 4096,
    DIRT = 0xd1d1d1
};

struct temporary {
    word *words;
    size_t count;
};

static size_t words_wanted(const struct program_step *step)
{
    return BUFFER_WORDS + (step->form < 6 ? step->value / 4 : 2048 + step->value);
}

/* Where the step's own words lie. At the end, they show a block that is zero only in part. */
static word *place_in(struct temporary temporary, const struct program_step *step)
{
    return temporary.words + (step->value % 3 ? temporary.count - step->count : 0);
}

static struct temporary allocate_on_device(const struct step_call *call)
{
    const struct program_step *step = call->step;
    size_t bytes = words_wanted(step) * sizeof(word) + (step->value % 64 ? 0 : PAGE_TO_ITSELF);
    void *memory = NULL;
    if (step->form % 3 == 1) {
        size_t pitch = 0;
        size_t rows = bytes / ROW_BYTES + 1;
        MUST(cudaMallocPitch(&memory, &pitch, ROW_BYTES - step->value % 600, rows));
        call_note(call, (int)pitch);
        bytes = pitch * rows;
    } else {
        MUST(cudaMalloc(&memory, bytes));
    }
    size_t told = 0;
    MUST(DRIVER(cuMemGetAddressRange)(&(CUdeviceptr){0}, &told, (CUdeviceptr)memory));
    call_note(call, (int)told);
    return (struct temporary){memory, bytes / sizeof(word)};
}

static void mix_through_device(const struct step_call *call)
{
    bool is_zero = starts_as_zero(call->machine->program, MEMORY_DEVICE);
    struct temporary temporary = allocate_on_device(call);
    word *middle = place_in(temporary, call->step);
    if (!is_zero)
        call_launch(call, KERNEL_store, (struct kernel_args){.dst = middle});
    call_launch(call, KERNEL_mix, (struct kernel_args){.dst = middle, .src = call->src});
    call_launch(call, KERNEL_mix,
                (struct kernel_args){.dst = call->dst, .src = middle, .value = call->step->value});
    if (is_zero)
        LAUNCH(store, call->stream, .dst = temporary.words, .value = DIRT,
               .count = (uint32_t)temporary.count);
    MUST(cudaFree(temporary.words));
}

static void send_through_pinned(const struct step_call *call)
{
    static const unsigned flags[] = {cudaHostAllocDefault, cudaHostAllocMapped,
                                     cudaHostAllocPortable | cudaHostAllocMapped};
    const struct program *program = call->machine->program;
    const struct program_step *step = call->step;
    struct temporary temporary = {.count = words_wanted(step)};
    MUST(cudaHostAlloc((void **)&temporary.words, temporary.count * sizeof(word),
                       flags[step->form % 3]));
    for (size_t i = 0; i < temporary.count; i++) {
        if (starts_as_zero(program, MEMORY_PINNED))
            EXPECT_EQ(temporary.words[i], 0);
        temporary.words[i] = DIRT;
    }
    word *source = place_in(temporary, step);
    for (unsigned i = 0; i < step->count; i++)
        source[i] = source_word(step, i);
    /* Beyond safe mode, a copy from pinned memory could end routing in the process. */
    if (program->contract == CONTRACT_SAFE && step->value % 2)
        MUST(cudaMemcpyAsync(call->dst, source, call->bytes, cudaMemcpyHostToDevice, call->stream));
    else
        call_launch(call, KERNEL_add, (struct kernel_args){.dst = call->dst, .src = source});
    if (program->for_gpu)
        MUST(cudaStreamSynchronize(call->stream));
    MUST(cudaFreeHost(temporary.words));
}

bool perform_temporary(const struct step_call *call)
{
    switch (call->step->kind) {
    case STEP_TEMPORARY:
        mix_through_device(call);
        return true;
    case STEP_PINNED_TEMPORARY:
        send_through_pinned(call);
        return true;
    default:
        return false;
    }
}
