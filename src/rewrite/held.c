#include "rewrite/held.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/log.h"
#include "base/rules.h"
#include "order/debt.h"
#include "order/hold.h"
#include "rewrite/chains.h"
#include "rewrite/deadline.h"
#include "track/process.h"

#include <string.h>

enum {
    /* A marker would cut a chain in two. So a full one waits this long for another upload, whose
     * debt needs no marker before it. */
    NODES_MAX = CHAIN_MOST + 16
};

#define NO_MARKER SIZE_MAX

static struct {
    const struct stream *stream;
    size_t first, count;
    size_t marker; /* how many nodes come before the debt's */
    struct node ring[NODES_MAX];
} run;

/* The last node, while more bytes may join it. */
static struct {
    const struct fill_module *module;
    CUdeviceptr dst;
    size_t size;
    unsigned char bytes[FILL_VALUE_MAX];
} upload;

static struct node *node_at(size_t index)
{
    return &run.ring[(run.first + index) % NODES_MAX];
}

static void add_to(_Atomic uint64_t *total, uint64_t amount)
{
    atomic_store_explicit(total, *total + amount, memory_order_relaxed);
}

const struct stream *held_stream(void)
{
    return run.count ? run.stream : NULL;
}

bool held_open(const struct stream *stream, uint64_t now)
{
    if (run.count)
        return true;
    run.stream = stream;
    run.first = 0;
    run.marker = NO_MARKER;
    if (rule(BATCH_OTHER_THREADS))
        process_invalidate(); /* so that no thread's fast path overtakes it */
    return deadline_set(now);
}

static void describe(struct node *node, struct fill_launch launch)
{
    node->shape = (struct node_shape){
        launch.function, {launch.blocks, 1, 1}, {launch.threads, 1, 1}, .bytes = launch.bytes};
    node->sizes = NULL;
}

static void plan(struct node *node, const struct fill_module *module, const struct fill_shape *line)
{
    struct fill_launch launch = fill_plan_short_line(module, line, node->arguments);
    describe(node, launch.function ? launch : fill_plan_line(module, line, node->arguments));
}

static void close_upload(void)
{
    if (!upload.size)
        return;
    struct fill_shape line = {upload.dst, upload.size, 1, 1, 0, 0, upload.bytes, upload.size};
    plan(node_at(run.count - 1), upload.module, &line);
    upload.size = 0;
}

struct node *held_next(void)
{
    return node_at(run.count);
}

void held_add(uint64_t now)
{
    close_upload();
    node_at(run.count++)->held_at = now;
}

void held_add_planned(struct fill_launch launch, uint64_t now)
{
    describe(held_next(), launch);
    held_add(now);
}

void held_add_fill(const struct fill_module *module, const struct fill_shape *line, uint64_t now)
{
    plan(held_next(), module, line);
    held_add(now);
}

void held_add_bytes(const struct fill_module *module, CUdeviceptr dst, const void *source,
                    size_t size, uint64_t now)
{
    if (!upload.size || dst != upload.dst + upload.size ||
        upload.size + size > fill_line_value_max(module)) {
        held_add(now);
        upload.module = module;
        upload.dst = dst;
    }
    memcpy(upload.bytes + upload.size, source, size);
    upload.size += size;
}

void held_note_debt(void)
{
    run.marker = run.count;
}

static CUresult launch(struct node *node)
{
    void *pointers[NODE_PARAMETERS_MAX];
    CUDA_KERNEL_NODE_PARAMS is = node_describe(node, pointers);
    return driver.launch(is.func, is.gridDimX, is.gridDimY, is.gridDimZ, is.blockDimX, is.blockDimY,
                         is.blockDimZ, is.sharedMemBytes, run.stream->handle, pointers, NULL);
}

/* A fault stays, so the program's next call returns it. Nobody is left to return any other error.
 */
static void launch_directly(struct node *node)
{
    struct context *context = run.stream->context;
    CUresult result = launch(node);
    if (result == CUDA_SUCCESS || (result = launch(node)) == CUDA_SUCCESS)
        return;
    context_note_error(context, result);
    if (context->faulted || result == CUDA_ERROR_DEINITIALIZED)
        return;
    const char *name = "an unknown error";
    driver.error_name(result, &name);
    process_note(PROCESS_UNBATCHABLE);
    LOG_ONCE("a launch that was held for batching failed with %s, and did not run; set "
             "ASYNCFILL_BATCHING=0",
             name);
}

/* The longest chain that `count` nodes fill. */
static size_t length_for(size_t count)
{
    if (count < CHAIN_SHORT)
        return count;
    return count < CHAIN_MOST ? (size_t)1 << (63 - __builtin_clzll(count)) : CHAIN_MOST;
}

struct submitted {
    size_t nodes, in_graphs;
    size_t wanted;                       /* the length of a chain that should be built, or 0 */
    struct node *wanted_for[CHAIN_MOST]; /* what to build it from */
};

static void submit_piece(size_t length, struct submitted *done)
{
    struct node *nodes[CHAIN_MOST];
    if (length == run.count)
        close_upload();
    for (size_t i = 0; i < length; i++)
        nodes[i] = node_at(i);
    enum chain_result result = chains_launch(run.stream, nodes, length);
    for (size_t i = 0; i < length && result != CHAIN_LAUNCHED; i++)
        launch_directly(nodes[i]);
    if (result == CHAIN_LAUNCHED) {
        add_to(&hold_totals.graphs, 1);
        done->in_graphs += length;
    } else if (result == CHAIN_WANTED && !done->wanted) {
        done->wanted = length;
        memcpy(done->wanted_for, nodes, length * sizeof(struct node *));
    }
    done->nodes += length;
    run.first = (run.first + length) % NODES_MAX;
    run.count -= length;
    run.marker -= run.marker == NO_MARKER ? 0 : length;
}

/* No capture is open, since its start submits what is held. A build takes longer than work may be
 * held, so it comes once the driver has everything. */
static void submit(size_t count, unsigned cause)
{
    struct context *context = run.stream->context;
    struct context_switch entered = context_enter(context);
    struct submitted done;
    done.nodes = done.in_graphs = done.wanted = 0;
    while (run.count && (done.nodes < count || done.wanted)) {
        if (run.marker == 0 && rule(BATCH_MARKER) && !debt_mark_in(context))
            debt_pay(NULL);
        run.marker = run.marker ? run.marker : NO_MARKER;
        size_t left = done.wanted ? run.count : count - done.nodes;
        submit_piece(length_for(left < run.marker ? left : run.marker), &done);
    }
    if (done.wanted)
        chains_build(run.stream, done.wanted_for, done.wanted);
    context_leave(entered);

    add_to(&hold_totals.nodes, done.nodes);
    add_to(&hold_totals.nodes_in_graphs, done.in_graphs);
    add_to(&hold_totals.causes[cause], 1);
    if (option(OPTION_LOG) == LOG_CALLS)
        log_line("batch: %zu nodes, %zu in graphs: %s", done.nodes, done.in_graphs,
                 hold_cause_label(cause));
}

/* The thread that is making calls submits ahead of the timer, which would only get in its way. */
void held_advance(uint64_t now)
{
    uint64_t age = now - node_at(0)->held_at;
    size_t length = length_for(run.count);
    bool is_due = length == CHAIN_MOST || age >= deadline_wait_ns() / 3 * 2;
    bool is_late = run.count == NODES_MAX || age >= deadline_wait_ns() / 6 * 5;
    if (!is_late && (!is_due || run.marker < length))
        return;
    submit(length, CAUSE_RUN_GOES_ON);
    if (run.count && !deadline_set(node_at(0)->held_at))
        held_submit(CAUSE_DELAY);
}

bool held_submit(unsigned cause)
{
    size_t count = run.count;
    if (count)
        submit(count, cause);
    return count != 0;
}

void held_expire(void)
{
    hold_lock();
    if (run.count && clock_ns() - node_at(0)->held_at >= deadline_wait_ns() && rule(BATCH_DEADLINE))
        held_submit(CAUSE_DELAY);
    hold_unlock(run.count != 0);
}
