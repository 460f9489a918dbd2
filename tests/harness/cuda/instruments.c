#include "harness/cuda/instruments.h"

#include "base/dynamic.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    SLOTS = 2048,
    SLOT_WORDS = 2,
    AWAIT_NAP_US = 100,
    AWAIT_TRIES = POLL_LIMIT_MS /* each takes at least a millisecond on a GPU */
};

static word *slots;
static atomic_size_t slots_used;

void *unhooked(const char *symbol)
{
    /* From the driver's symbol table, since the preload sees every way of asking the loader. */
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    struct link_map *object = NULL;
    EXPECT(library && dlinfo(library, RTLD_DI_LINKMAP, &object) == 0);
    void *function = dynamic_function(dynamic_of(object), symbol);
    EXPECT(function);
    return function;
}

void instruments_start(void)
{
    load_kernels();
    size_t size = sizeof(word) * SLOTS * SLOT_WORDS;
    void *memory = NULL;
    MUST(UNHOOKED(cuMemHostAlloc)(&memory, size,
                                  CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    slots = memset(memory, 0, size);
    slots_used = 0;
}

static volatile word *fresh_slot(void)
{
    size_t index = slots_used++;
    EXPECT(index < SLOTS);
    return slots + index * SLOT_WORDS;
}

const volatile word *slow_work(cudaStream_t stream)
{
    volatile word *mark = fresh_slot();
    LAUNCH(mark, stream, .value = ~(uint64_t)mark, SLOWLY);
    return mark;
}

static bool is_set_soon(const volatile word *mark)
{
    for (int i = 0; i < AWAIT_TRIES && !*mark; i++) {
        /* Simulated time costs none, but another thread may have yet to submit the work. */
        if (i)
            usleep(AWAIT_NAP_US);
        let_time_pass();
    }
    return *mark;
}

void await(const volatile word *mark)
{
    bool work_ran_unhindered = is_set_soon(mark);
    EXPECT(work_ran_unhindered);
}

volatile word *gate_close(cudaStream_t stream)
{
    volatile word *gate = fresh_slot();
    LAUNCH(gate, stream, .value = ~(uint64_t)gate);
    return gate;
}

void gate_open(volatile word *gate)
{
    gate[0] = 1;
    bool nothing_waited_for_the_gate = is_set_soon(&gate[1]);
    EXPECT(nothing_waited_for_the_gate);
}
