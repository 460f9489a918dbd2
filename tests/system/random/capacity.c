/* The steps that would show memory being held after the program has freed it. */
#include "sim/sim.h"
#include "system/random/call.h"

#define DEVICE_PAGE ((size_t)2 << 20)
#define HOPELESS ((size_t)1 << 44)

enum {
    BLOCKS_MAX = 24,
    ROW_BYTES = 1000,
    PAGE_TO_ITSELF = (1 << 20) + 1 /* the least that shares no page */
};

static void *allocate(const struct step_call *call, size_t bytes)
{
    void *memory = NULL;
    size_t pitch = 0;
    if (call->step->form % 3)
        MUST(cudaMalloc(&memory, bytes));
    else
        MUST(cudaMallocPitch(&memory, &pitch, ROW_BYTES, bytes / ROW_BYTES + 1));
    call_note(call, (int)pitch);
    return memory;
}

static void churn(const struct step_call *call, size_t bytes, unsigned count)
{
    void *blocks[BLOCKS_MAX];
    for (unsigned i = 0; i < count; i++)
        blocks[i] = allocate(call, bytes);
    for (unsigned i = 0; i < count; i++)
        MUST(cudaFree(blocks[i]));
}

/* Two of the large blocks leave a third of their page unused. */
static void measure_churn(const struct step_call *call)
{
    size_t before = 0;
    size_t after = 0;
    size_t total = 0;
    MUST(cudaMemGetInfo(&before, &total));
    churn(call, call->step->value % 4 ? 2 << 10 : 700 << 10, BLOCKS_MAX);
    MUST(cudaMemGetInfo(&after, &total));
    bool free_memory_is_as_before = after + DEVICE_PAGE >= before && after <= before + DEVICE_PAGE;
    EXPECT(free_memory_is_as_before);
}

static void set_capacity(size_t bytes)
{
    DRIVER(sim_set)(SIM_CAPACITY, bytes);
}

/* Leaves the one page that a free has just given back. Shrinking the simulated device stands for
 * another process taking the rest. */
static void fill_device(const struct step_call *call)
{
    size_t available = 0;
    void *block = allocate(call, PAGE_TO_ITSELF);
    MUST(UNHOOKED(cuMemGetInfo)(&available, &call->machine->capacity));
    set_capacity(call->machine->capacity - available);
    MUST(cudaFree(block));
}

void machine_make_room(struct executor *machine)
{
    if (machine->capacity)
        set_capacity(machine->capacity);
    machine->capacity = 0;
}

static void launch_with_heap(const struct step_call *call)
{
    /* It is refused once the heap exists. */
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, DEVICE_PAGE);
    cudaGetLastError();
    call_launch(call, KERNEL_take_from_heap, (struct kernel_args){.dst = call->machine->scratch});
}

static void use_pool(const struct step_call *call)
{
    void *memory = NULL;
    MUST(cudaMallocAsync(&memory, call->bytes, call->stream));
    call_launch(call, KERNEL_store, (struct kernel_args){.dst = memory});
    MUST(cudaFreeAsync(memory, call->stream));
}

static void expect_empty_pool(void)
{
    cudaMemPool_t pool = NULL;
    uint64_t reserved = 0;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    MUST(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
    EXPECT_EQ(reserved, 0);
}

bool perform_capacity(const struct step_call *call)
{
    const struct program_step *step = call->step;
    switch (step->kind) {
    case STEP_CHURN:
        churn(call, (size_t)step->count << 8, 1 + step->value % 3);
        return true;
    case STEP_MEASURE_CHURN:
        measure_churn(call);
        return true;
    case STEP_ALLOCATE_HOPELESSLY:
        EXPECT_EQ(cudaMalloc(&(void *){NULL}, HOPELESS), cudaErrorMemoryAllocation);
        cudaGetLastError();
        return true;
    case STEP_FILL_DEVICE:
        fill_device(call);
        return true;
    case STEP_ALLOCATE_BARELY:
        call->pending->block = allocate(call, PAGE_TO_ITSELF + (size_t)step->value * sizeof(word));
        machine_make_room(call->machine);
        return true;
    case STEP_LAUNCH_WITH_HEAP:
        launch_with_heap(call);
        machine_make_room(call->machine);
        return true;
    case STEP_USE_POOL:
        use_pool(call);
        return true;
    case STEP_TRIM_BY_DEVICE:
    case STEP_TRIM_BY_STREAM:
        MUST(step->kind == STEP_TRIM_BY_DEVICE ? cudaDeviceSynchronize()
                                               : cudaStreamSynchronize(call->stream));
        expect_empty_pool();
        return true;
    default:
        return false;
    }
}
