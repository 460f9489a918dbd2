#include "sim/fill/sim_kernels.h"

#include "fill_threads.h"
#include "sim/fill/cpu_kernels.h"
#include "sim/sim.h"

#include <string.h>

void fill_store(uint64_t address, const void *bytes, unsigned size)
{
    /* A misaligned store faults on a GPU; so does address 0 here. */
    memcpy(sim_memory(address % size ? 0 : address, size), bytes, size);
}

static void post(const struct fill_post_job *job)
{
    struct fill_mailbox *mailbox =
        sim_memory(job->mailbox, offsetof(struct fill_mailbox, ticket) + sizeof job->ticket);
    if (job->size)
        memcpy(job->size > sizeof mailbox->word ? mailbox->bytes : mailbox->word,
               sim_memory(job->source, job->size), job->size);
    __atomic_store_n(&mailbox->ticket, job->ticket, __ATOMIC_RELEASE);
}

/* The gate closes at once: the worst that the host can meet. */
static void open_box(const struct fill_open_job *job, uint32_t blocks, uint32_t threads)
{
    uint32_t *state = sim_memory(job->state_word, sizeof *state);
    const uint32_t *depth_word = sim_memory(job->depth_word, sizeof *depth_word);
    __atomic_store_n(state, FILL_OPEN_CLOSED, __ATOMIC_SEQ_CST);
    uint32_t depth = __atomic_load_n(depth_word, __ATOMIC_SEQ_CST);
    __atomic_store_n(state, FILL_OPEN_CLOSED + depth, __ATOMIC_SEQ_CST);
    for (uint32_t block = 0; block < blocks; block++)
        for (uint32_t z = block / job->slice_blocks; z < depth; z += blocks / job->slice_blocks)
            for (uint32_t thread = 0; thread < threads; thread++)
                fill_open_thread(job, z, block, thread);
}

static enum sim_step run(enum fill_kernel kernel, const struct sim_launch *launch)
{
    if (kernel == FILL_KERNEL_POST) {
        post(launch->parameters[0]);
        return SIM_DONE;
    }
    if (kernel == FILL_KERNEL_OPEN_BOX) {
        open_box(launch->parameters[0], launch->grid[0], launch->block[0]);
        return SIM_DONE;
    }
    for (uint32_t block = 0; block < launch->grid[0]; block++)
        cpu_kernel_run_block(kernel, launch->parameters[0], block, launch->block[0]);
    return SIM_DONE;
}

#define KERNEL(id, name, need)                           \
    static enum sim_step name(struct sim_launch *launch) \
    {                                                    \
        return run(FILL_KERNEL_##id, launch);            \
    }
#include "fill_kernels.def"
#undef KERNEL

void sim_register_fill_kernels(void)
{
    static sim_kernel_body *const bodies[] = {
#define KERNEL(id, name, need) name,
#include "fill_kernels.def"
#undef KERNEL
    };
    for (enum fill_kernel kernel = 0; kernel < FILL_KERNEL_COUNT; kernel++)
        sim_register_kernel(&(struct sim_kernel){
            cpu_kernel_name(kernel), bodies[kernel], {cpu_kernel_parameter_size(kernel)}});
}
