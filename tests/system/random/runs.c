/* The steps that batching is for, and the one that it could leave waiting for ever. */
#include "system/random/call.h"
#include "system/random/loop.h"

#include <string.h>
#include <unistd.h>

enum {
    POLL_NAP_US = 100,
    POLLS_MAX = 40000 /* naps are counted instead of time, since the machine may be busy */
};

/* An asynchronous upload may read its source late, so that never changes. */
static word counting[LOOP_VALUES + BUFFER_WORDS];

__attribute__((constructor)) static void fill_counting(void)
{
    for (word i = 0; i < sizeof counting / sizeof *counting; i++)
        counting[i] = i;
}

static void upload_in_pieces(const struct step_call *call, const struct loop_call *write)
{
    for (unsigned done = 0; done < write->count; done += write->piece) {
        unsigned left = write->count - done;
        size_t bytes = (left < write->piece ? left : write->piece) * sizeof(word);
        word *dst = call->dst + write->first + done;
        const word *src = counting + write->value + done;
        if (!write->blocks) {
            MUST(cudaMemcpyAsync(dst, src, bytes, cudaMemcpyHostToDevice, call->stream));
            continue;
        }
        word *reused = memcpy(call->pending->source, src, bytes);
        MUST(cudaMemcpy(dst, reused, bytes, cudaMemcpyHostToDevice));
        memset(reused, 0xee, bytes);
    }
}

static void set_bytes(const struct step_call *call, const struct loop_call *write)
{
    word *dst = call->dst + write->first;
    int byte = (int)(write->value % 256);
    size_t bytes = write->count * sizeof(word);
    MUST(write->blocks ? cudaMemset(dst, byte, bytes)
                       : cudaMemsetAsync(dst, byte, bytes, call->stream));
}

static void launch(const struct step_call *call, const struct loop_call *it, bool slow)
{
    struct kernel_args arguments = {call->dst, call->src, it->value, slow ? DELAY_US : 0,
                                    call->step->count};
    if (it->kind == LOOP_MIX) {
        MUST(launch_kernel(KERNEL_mix, it->packed, call->stream, arguments));
        return;
    }
    cudaError_t result =
        launch_shaped(KERNEL_fold, it->packed, (dim3){it->grid[0], it->grid[1], it->grid[2]},
                      it->threads, it->shared, call->stream, arguments);
    if (it->kind == LOOP_FOLD) {
        MUST(result);
        return;
    }
    EXPECT(result);
    call_note(call, (int)result);
    cudaGetLastError();
}

static void perform_loop(const struct step_call *call)
{
    for (unsigned index = 0; index < loop_length(call->step); index++) {
        struct loop_call next = loop_call_at(call->step, index);
        if (next.kind == LOOP_UPLOAD)
            upload_in_pieces(call, &next);
        else if (next.kind == LOOP_MEMSET)
            set_bytes(call, &next);
        else
            launch(call, &next, call->step->slow && index == 0);
    }
}

static void launch_and_poll(const struct step_call *call)
{
    const volatile word *flag = call->machine->flag;
    word awaited = *flag + 1;
    LAUNCH(store, call->stream, .dst = call->machine->flag, .value = awaited);
    for (unsigned polls = 0; polls < POLLS_MAX && *flag != awaited; polls++) {
        if (polls)
            usleep(POLL_NAP_US);
        if (device_is_simulated())
            let_time_pass();
    }
    bool work_ran_with_no_call = *flag == awaited;
    EXPECT(work_ran_with_no_call);
}

bool perform_run(const struct step_call *call)
{
    if (step_types[call->step->kind].traits & LOOP)
        perform_loop(call);
    else if (call->step->kind == STEP_POLL)
        launch_and_poll(call);
    else
        return false;
    return true;
}
