/* The CUDA calls behind each kind of step. */
#include "system/random/call.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>
#include <unistd.h>

enum {
    QUICK_QUERIES = 100,
    SLOW_QUERIES = 2000
};

void call_launch(const struct step_call *call, enum test_kernel kernel,
                 struct kernel_args arguments)
{
    arguments.count = call->step->count;
    arguments.delay_us = call->step->slow ? DELAY_US : 0;
    MUST(launch_kernel(kernel, call->step->form % 3 == 0, call->stream, arguments));
}

void call_note(const struct step_call *call, int result)
{
    call->machine->codes = call->machine->codes * 1009 + 1 + (word)result;
}

/* Not at the end of the capture, which may be beside a gate: on a GPU this may wait for kernels. */
static cudaGraphExec_t instantiated(struct executor *machine)
{
    if (!machine->captured)
        return machine->graph;
    if (machine->graph)
        MUST(cudaGraphExecDestroy(machine->graph));
    MUST(cudaGraphInstantiateWithFlags(&machine->graph, machine->captured, 0));
    MUST(cudaGraphDestroy(machine->captured));
    machine->captured = NULL;
    return machine->graph;
}

static void perform_kernel(const struct step_call *call)
{
    const struct program_step *step = call->step;
    const struct step_type *type = &step_types[step->kind];
    struct kernel_args usual = {.dst = type->dst_memory ? call->dst : NULL,
                                .src = type->src_memory ? call->src : NULL,
                                .value = step->value};
    switch (step->kind) {
    case STEP_STORE_BEFORE:
        usual.dst += step->count;
        call_launch(call, KERNEL_store_before, usual);
        break;
    case STEP_STORE_THROUGH:
        call_launch(call, KERNEL_store_through, usual);
        break;
    case STEP_LOAD_THROUGH:
        call_launch(call, KERNEL_load_through, usual);
        break;
    case STEP_STORE_UNSEEN:
        call_launch(call, KERNEL_mark, (struct kernel_args){.value = ~(uint64_t)call->dst});
        break;
    case STEP_READ_VARIABLE:
        call_launch(call, KERNEL_read_variable,
                    (struct kernel_args){.dst = call->dst, .value = step->src.first});
        break;
    case STEP_WRITE_VARIABLE:
        call_launch(call, KERNEL_write_variable, (struct kernel_args){.value = step->value});
        break;
    case STEP_GRAPH_LAUNCH:
        MUST(cudaGraphLaunch(instantiated(call->machine), call->stream));
        break;
    default:
        call_launch(call, KERNEL_mix, usual);
    }
}

/* Driver 580 reads a small pinned source during the call if the copy's own stream is idle, even
 * when the legacy stream's barrier should put the copy behind work that writes it. That is so with
 * no library loaded, so the stream is given something to do first. */
static void keep_from_reading_early(const struct step_call *call)
{
    const struct program *program = call->machine->program;
    if (program->for_gpu && (backing_at(program, call->step->src) & IN_PINNED))
        MUST(launch_kernel(KERNEL_nothing, false, call->stream, (struct kernel_args){0}));
}

static void fill_source(const struct program_step *step, volatile word *source)
{
    for (unsigned i = 0; i < step->count; i++)
        source[i] = source_word(step, i);
}

static void perform_upload(const struct step_call *call)
{
    const struct program_step *step = call->step;
    enum memory memory = call->machine->program->buffers[step->dst.buffer].memory;
    word *source = call->pending->source;
    fill_source(step, source);
    if (memory == MEMORY_SYMBOL && step->form % 2)
        MUST(cudaMemcpyToSymbol(symbol_stub(SYMBOL_VARIABLE), source, call->bytes,
                                step->dst.first * sizeof(word), cudaMemcpyHostToDevice));
    else
        MUST(cudaMemcpy(call->dst, source, call->bytes,
                        step->form % 4 ? cudaMemcpyHostToDevice : cudaMemcpyDefault));
    memset(source, 0xee, call->bytes);
}

static void perform_read(const struct step_call *call)
{
    const struct program_step *step = call->step;
    enum cudaMemcpyKind kind = step->form % 4 ? cudaMemcpyDeviceToHost : cudaMemcpyDefault;
    word seen[BUFFER_WORDS] = {0};
    if (step->kind == STEP_HOST_READ)
        memcpy(seen, call->src, call->bytes);
    else if (step->kind == STEP_DOWNLOAD)
        MUST(cudaMemcpy(seen, call->src, call->bytes, kind));
    else
        MUST(cudaMemcpyAsync(seen, call->src, call->bytes, kind, call->stream));
    EXPECT_EQ(checksum(seen, step->count), step->seen);
}

static void run_host_function(void *pointer)
{
    const struct pending *pending = pointer;
    host_function_effect(pending->step, pending->dst);
}

/* A simulated gate never gives up, so the host has to. */
static bool may_ask_again(const struct executor *machine, unsigned queries)
{
    if (!machine->gate || queries < QUICK_QUERIES)
        return true;
    usleep(1000);
    return queries < QUICK_QUERIES + SLOW_QUERIES;
}

static void perform_query(const struct step_call *call)
{
    const struct program_step *step = call->step;
    cudaError_t query = cudaSuccess;
    unsigned queries = 0;
    do {
        query = step->kind == STEP_QUERY_EVENT ? cudaEventQuery(machine_event(call->machine, step))
                                               : cudaStreamQuery(call->stream);
    } while (query == cudaErrorNotReady && !step->finished &&
             may_ask_again(call->machine, queries++));
    MUST(query);
}

static void end_capture(struct executor *machine)
{
    cudaGraph_t unused = machine->captured;
    MUST(cudaStreamEndCapture(machine->capturing, &machine->captured));
    if (unused)
        MUST(cudaGraphDestroy(unused));
}

static bool perform_transfer(const struct step_call *call)
{
    const struct program_step *step = call->step;
    int byte = (int)(step->value % 256);
    switch (step->kind) {
    case STEP_MEMSET:
        MUST(cudaMemset(call->dst, byte, call->bytes));
        return true;
    case STEP_MEMSET_32:
        MUST(DRIVER(cuMemsetD32)((CUdeviceptr)call->dst, step->value, step->count));
        return true;
    case STEP_MEMSET_2D:
        MUST(cudaMemset2D(call->dst, ROW_WORDS * sizeof(word), byte, row_width(step) * sizeof(word),
                          step->count / ROW_WORDS));
        return true;
    case STEP_MEMSET_ASYNC:
        MUST(cudaMemsetAsync(call->dst, byte, call->bytes, call->stream));
        return true;
    case STEP_UPLOAD:
        perform_upload(call);
        return true;
    case STEP_UPLOAD_ASYNC:
        fill_source(step, call->pending->source);
        MUST(cudaMemcpyAsync(call->dst, call->pending->source, call->bytes, cudaMemcpyHostToDevice,
                             call->stream));
        return true;
    case STEP_DOWNLOAD:
    case STEP_DOWNLOAD_ASYNC:
    case STEP_HOST_READ:
        perform_read(call);
        return true;
    case STEP_HOST_WRITE:
        fill_source(step, call->dst);
        return true;
    case STEP_HOST_COPY:
    case STEP_COPY:
    case STEP_SEND:
        MUST(cudaMemcpy(call->dst, call->src, call->bytes, cudaMemcpyDefault));
        return true;
    case STEP_COPY_ASYNC:
    case STEP_SEND_ASYNC:
    case STEP_FETCH:
        keep_from_reading_early(call);
        MUST(cudaMemcpyAsync(call->dst, call->src, call->bytes, cudaMemcpyDefault, call->stream));
        return true;
    case STEP_STREAM_WRITE:
        MUST(DRIVER(cuStreamWriteValue32)(call->stream, (CUdeviceptr)call->dst, step->value, 0));
        return true;
    case STEP_HOST_FUNCTION:
        *call->pending = (struct pending){.step = step, .dst = call->dst};
        MUST(cudaLaunchHostFunc(call->stream, run_host_function, call->pending));
        return true;
    default:
        return false;
    }
}

static bool perform_wait(const struct step_call *call)
{
    switch (call->step->kind) {
    case STEP_RECORD:
        MUST(cudaEventRecord(machine_event(call->machine, call->step), call->stream));
        return true;
    case STEP_WAIT_EVENT:
        MUST(cudaStreamWaitEvent(call->stream, machine_event(call->machine, call->step), 0));
        return true;
    case STEP_SYNC_EVENT:
        MUST(cudaEventSynchronize(machine_event(call->machine, call->step)));
        return true;
    case STEP_SYNC_STREAM:
        MUST(cudaStreamSynchronize(call->stream));
        return true;
    case STEP_SYNC_DEVICE:
        MUST(cudaDeviceSynchronize());
        return true;
    case STEP_QUERY_EVENT:
    case STEP_QUERY_STREAM:
        perform_query(call);
        return true;
    default:
        return false;
    }
}

static void perform_control(const struct step_call *call)
{
    struct executor *machine = call->machine;
    const struct program_step *step = call->step;
    switch (step->kind) {
    case STEP_REALLOCATE:
        machine_reallocate(machine, step);
        break;
    case STEP_REMAKE_STREAM:
        MUST(cudaStreamDestroy(call->stream));
        machine->streams[step->device][step->stream] = NULL;
        break;
    case STEP_CAPTURE_BEGIN:
        MUST(cudaStreamBeginCapture(call->stream, (enum cudaStreamCaptureMode)(step->form % 3)));
        machine->capturing = call->stream;
        perform_kernel(call);
        break;
    case STEP_CAPTURE_END:
        end_capture(machine);
        break;
    case STEP_GATE_CLOSE:
        machine->gate = call->pending->gate = gate_close(call->stream);
        break;
    case STEP_GATE_OPEN:
        *machine->gate = 1; /* gate_open would let all work run */
        machine->gate = NULL;
        break;
    case STEP_PAUSE:
        let_time_pass();
        break;
    case STEP_END_THREAD:
        break; /* whoever started the thread ends it */
    case STEP_DLOPEN:
        MUST(dlclose(dlopen(LIBC_SO, RTLD_NOW)));
        break;
    default:
        machine_reset(machine);
    }
}

void machine_perform(struct executor *machine, const struct program_step *step)
{
    const struct step_type *type = &step_types[step->kind];
    use_device(step->device);
    struct step_call call = {
        .machine = machine,
        .step = step,
        .pending = &machine->pending[step - machine->program->steps],
        .stream = machine_stream(machine, step),
        .dst = machine_words(machine, step->dst),
        .src = machine_words(machine, step->src),
        .bytes = step_words(machine->program, step, step->dst) * sizeof(word),
    };
    if (perform_address(&call) || perform_capacity(&call) || perform_misuse(&call) ||
        perform_large_copy(&call) || perform_run(&call) || perform_temporary(&call))
        return;
    if (type->traits & KERNEL)
        perform_kernel(&call);
    else if (!perform_transfer(&call) && !perform_wait(&call))
        perform_control(&call);
}
