#include "system/random/machine.h"

#include "system/random/bulk.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = BUFFER_WORDS * sizeof(word),
    PITCH = 512
};

void use_device(unsigned device)
{
    static _Thread_local unsigned current = DEVICES_MAX;
    if (current != device)
        MUST(cudaSetDevice((int)device));
    current = device;
}

word *machine_words(const struct executor *machine, struct operand place)
{
    size_t unused = machine->program->buffers[place.buffer].bytes + machine->growth[place.buffer] -
                    BUFFER_BYTES;
    return (word *)((char *)machine->allocations[place.buffer] + unused) + place.first;
}

cudaStream_t machine_stream(struct executor *machine, const struct program_step *step)
{
    if (step->stream == STREAM_LEGACY)
        return step->form % 4 ? NULL : cudaStreamLegacy;
    if (step->stream == STREAM_PER_THREAD)
        return cudaStreamPerThread;
    cudaStream_t *stream = &machine->streams[step->device][step->stream];
    if (!*stream)
        MUST(cudaStreamCreateWithFlags(
            stream, stream_blocks(step->stream) ? cudaStreamDefault : cudaStreamNonBlocking));
    return *stream;
}

cudaEvent_t machine_event(struct executor *machine, const struct program_step *step)
{
    cudaEvent_t *event = &machine->events[step->event];
    if (!*event)
        MUST(cudaEventCreateWithFlags(event, step->event < 2 ? cudaEventDisableTiming : 0));
    return *event;
}

static void *allocate_rows(size_t bytes)
{
    void *memory = NULL;
    size_t pitch = 0;
    MUST(cudaMallocPitch(&memory, &pitch, PITCH, bytes / PITCH));
    EXPECT_EQ(pitch, PITCH);
    return memory;
}

static void *allocate(const struct executor *machine, const struct buffer_spec *buffer,
                      cudaStream_t stream)
{
    void *memory = NULL;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    switch (backing(buffer->memory)) {
    case MEMORY_DEVICE:
        if (buffer->pitched)
            return allocate_rows(buffer->bytes);
        MUST(cudaMalloc(&memory, buffer->bytes));
        break;
    case MEMORY_HEAP:
        LAUNCH(take_from_heap, NULL, .dst = machine->scratch, .count = BUFFER_WORDS);
        MUST(cudaMemcpy(&memory, machine->scratch, sizeof memory, cudaMemcpyDeviceToHost));
        EXPECT(memory);
        break;
    case MEMORY_POOL:
        MUST(cudaMallocAsync(&memory, buffer->bytes, stream));
        break;
    case MEMORY_SYMBOL:
        MUST(cudaGetSymbolAddress(&memory, symbol_stub(SYMBOL_VARIABLE)));
        break;
    case MEMORY_PINNED:
        MUST(cudaHostAlloc(&memory, buffer->bytes, cudaHostAllocPortable | cudaHostAllocMapped));
        break;
    case MEMORY_MANAGED:
        MUST(cudaMallocManaged(&memory, buffer->bytes, cudaMemAttachGlobal));
        break;
    default:
        memory = aligned_alloc(page, page);
        EXPECT(memory);
        if (buffer->memory == MEMORY_REGISTERED)
            MUST(cudaHostRegister(memory, page, cudaHostRegisterPortable | cudaHostRegisterMapped));
    }
    return memory;
}

static bool is_from_malloc(const struct buffer_spec *buffer)
{
    return buffer->memory == MEMORY_REGISTERED || buffer->memory == MEMORY_PAGEABLE;
}

static void release(const struct buffer_spec *buffer, void *memory, cudaStream_t stream)
{
    if (buffer->memory == MEMORY_REGISTERED)
        MUST(cudaHostUnregister(memory));
    if (is_from_malloc(buffer))
        free(memory);
    else if (backing(buffer->memory) == MEMORY_PINNED)
        MUST(cudaFreeHost(memory));
    else if (buffer->memory == MEMORY_POOL)
        MUST(cudaFreeAsync(memory, stream));
    else if (buffer->memory != MEMORY_SYMBOL && buffer->memory != MEMORY_HEAP)
        MUST(cudaFree(memory));
}

/* Little, so that one block could serve several of the sizes. */
static unsigned growth_of(const struct buffer_spec *buffer, const struct program_step *step)
{
    if (step->form % 2 || is_from_malloc(buffer))
        return 0;
    return buffer->pitched ? step->value % 4 * PITCH : step->value % 100 * (unsigned)sizeof(word);
}

static void forget_bulk(struct executor *machine, unsigned index)
{
    free(machine->bulks[index]);
    machine->bulks[index] = NULL;
}

void machine_reallocate(struct executor *machine, const struct program_step *step)
{
    unsigned index = step->dst.buffer;
    struct buffer_spec buffer = machine->program->buffers[index];
    cudaStream_t stream = machine_stream(machine, step);
    release(&buffer, machine->allocations[index], stream);
    forget_bulk(machine, index);
    machine->growth[index] = growth_of(&buffer, step);
    buffer.bytes += machine->growth[index];
    machine->allocations[index] = allocate(machine, &buffer, stream);
}

static void wait_for_devices(const struct program *program)
{
    for (unsigned device = program->features & WITH_DEVICES ? DEVICES_MAX : 1; device-- > 0;) {
        use_device(device);
        MUST(cudaDeviceSynchronize());
    }
}

static void copy_buffer(const struct buffer_spec *buffer, void *dst, const void *src)
{
    if (1U << backing(buffer->memory) & IN_HOST)
        memcpy(dst, src, BUFFER_BYTES);
    else
        MUST(cudaMemcpy(dst, src, BUFFER_BYTES, cudaMemcpyDefault));
}

/* Only kernels reach the heap. */
static void write_buffer(const struct executor *machine, unsigned index, const word *words)
{
    const struct buffer_spec *buffer = &machine->program->buffers[index];
    word *memory = machine_words(machine, (struct operand){index, 0});
    copy_buffer(buffer, buffer->memory == MEMORY_HEAP ? machine->scratch : memory, words);
    if (buffer->memory == MEMORY_HEAP)
        LAUNCH(add, NULL, .dst = memory, .src = machine->scratch, .count = BUFFER_WORDS);
}

static void read_buffer(const struct executor *machine, unsigned index, word *words)
{
    const struct buffer_spec *buffer = &machine->program->buffers[index];
    const word *memory = machine_words(machine, (struct operand){index, 0});
    if (buffer->memory == MEMORY_HEAP)
        LAUNCH(add, NULL, .dst = machine->scratch, .src = memory, .count = BUFFER_WORDS);
    copy_buffer(buffer, words, buffer->memory == MEMORY_HEAP ? machine->scratch : memory);
}

void machine_start(struct executor *machine)
{
    const struct program *program = machine->program;
    use_device(0);
    if (program->features & (WITH_HEAP | WITH_FULL_DEVICE))
        MUST(cudaMalloc((void **)&machine->scratch, BUFFER_BYTES));
    if (program->features & WITH_POLLS) {
        MUST(cudaHostAlloc((void **)&machine->flag, sizeof(word),
                           cudaHostAllocPortable | cudaHostAllocMapped));
        *machine->flag = 0;
    }
    for (unsigned index = 0; index < program->buffer_count; index++) {
        const struct buffer_spec *buffer = &program->buffers[index];
        use_device(buffer->device);
        machine->allocations[index] = allocate(machine, buffer, NULL);
        word words[BUFFER_WORDS];
        for (unsigned i = 0; i < BUFFER_WORDS; i++)
            words[i] = initial_word(index, i);
        write_buffer(machine, index, words);
    }
    wait_for_devices(program);
}

static void free_large_copies(struct executor *machine)
{
    for (unsigned index = 0; index < BUFFERS_MAX; index++)
        forget_bulk(machine, index);
    for (unsigned i = 0; i < STEPS_MAX; i++)
        free(machine->pending[i].large_source);
}

void machine_reset(struct executor *machine)
{
    const struct program *program = machine->program;
    if (machine->captured)
        MUST(cudaGraphDestroy(machine->captured));
    MUST(cudaDeviceReset());
    for (unsigned index = 0; index < program->buffer_count; index++)
        if (is_from_malloc(&program->buffers[index]))
            free(machine->allocations[index]);
    free_large_copies(machine);
    *machine = (struct executor){.program = program, .codes = machine->codes};
    instruments_start();
    machine_start(machine);
}

static void check_buffer(const struct executor *machine, unsigned index)
{
    const struct buffer_spec *buffer = &machine->program->buffers[index];
    const struct contents *expected = &machine->program->final[index];
    word words[BUFFER_WORDS];
    read_buffer(machine, index, words);
    for (unsigned i = 0; i < BUFFER_WORDS && !(1U << buffer->memory & IN_TABLES); i++) {
        if (!(expected->defined >> i & 1) || words[i] == expected->words[i])
            continue;
        fprintf(stderr, "at the end, in word %u of buffer %u: ", i, index);
        EXPECT_EQ(words[i], expected->words[i]);
    }
}

static void check_bulk(const struct executor *machine, unsigned index)
{
    unsigned char found[BULK_BYTES];
    if (!machine->bulks[index])
        return;
    const char *end = (char *)machine_words(machine, (struct operand){index, 0});
    MUST(cudaMemcpy(found, end - BULK_BYTES, BULK_BYTES, cudaMemcpyDeviceToHost));
    bulk_check(machine->bulks[index], 0, found, BULK_BYTES);
}

static void finish_step(const struct pending *pending)
{
    bool nothing_waited_for_the_gate = !pending->gate || pending->gate[1];
    EXPECT(nothing_waited_for_the_gate);
    if (pending->block)
        MUST(cudaFree(pending->block));
}

void machine_finish(struct executor *machine)
{
    const struct program *program = machine->program;
    machine_make_room(machine);
    wait_for_devices(program);
    for (unsigned index = 0; index < program->buffer_count; index++) {
        use_device(program->buffers[index].device);
        check_buffer(machine, index);
        check_bulk(machine, index);
        release(&program->buffers[index], machine->allocations[index], NULL);
    }
    /* After the downloads, since a synchronise may be skipped on request. */
    for (unsigned i = 0; i < program->step_count; i++)
        finish_step(&machine->pending[i]);
    free_large_copies(machine);
    for (unsigned device = 0; device < DEVICES_MAX; device++)
        for (unsigned stream = 0; stream < STREAM_COUNT; stream++)
            if (machine->streams[device][stream])
                MUST(cudaStreamDestroy(machine->streams[device][stream]));
    for (unsigned event = 0; event < EVENTS; event++)
        if (machine->events[event])
            MUST(cudaEventDestroy(machine->events[event]));
    if (machine->scratch)
        MUST(cudaFree(machine->scratch));
    if (machine->flag)
        MUST(cudaFreeHost(machine->flag));
    if (machine->captured)
        MUST(cudaGraphDestroy(machine->captured));
    if (machine->graph)
        MUST(cudaGraphExecDestroy(machine->graph));
}
