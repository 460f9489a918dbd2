/* The simulated driver's state, and what its files ask of one another.
 *
 * One lock guards everything. An entry point holds it from start to end, except inside
 * schedule_wait, schedule_query and their callers: look objects up again after those. */
#ifndef TESTS_SIM_MODEL_H
#define TESTS_SIM_MODEL_H

#include "sim/sim.h"

#include <cuda.h>
#include <pthread.h>

#define EXPORT __attribute__((visibility("default")))
#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define RESERVATION (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)
#define TRY(call)                   \
    do {                            \
        CUresult failure_ = (call); \
        if (failure_)               \
            return failure_;        \
    } while (0)

enum {
    MAX_DEVICES = 8,
    MAX_CONTEXTS = 128,
    MAX_VARIABLES = 256,
    MAX_CONTEXT_DEPTH = 32,
    DEVICE_PAGE = 2 << 20,
    MAPPING_UNIT = DEVICE_PAGE,
    MAX_BLOCK_THREADS = 1024,
    THREADS_PER_SM = 2048
};

/* ---- handles.c: a destroyed object's handle is the next one given out ---- */

struct sim_object {
    bool live;
    struct sim_context *context; /* NULL if it belongs to none */
    struct sim_object *next_free;
};

struct handles {
    void *slots;
    size_t slot_size, capacity, used;
    struct sim_object *free;
};

#define HANDLES(name, type, count)   \
    static type name##_slots[count]; \
    static struct handles name = {name##_slots, sizeof(type), count, 0, NULL}

void *handle_new(struct handles *handles, struct sim_context *context);
void *handle_find(const struct handles *handles, const void *handle);
void handle_delete(struct handles *handles, void *handle);
/* Finishes and deletes it; false if it is not live. */
bool handle_destroy(struct handles *handles, void *handle, void (*finish)(void *));
/* Deletes the objects of `context`, each after `finish` if there is one. */
void handles_sweep(struct handles *handles, const struct sim_context *context,
                   void (*finish)(void *));

/* ---- state.c ---- */

struct sim_state {
    pthread_mutex_t lock;
    uint64_t unlocks; /* shows a loop that others may have changed things */
    uint64_t generation;
    uint64_t next_id;
    uint64_t random;
    enum sim_policy policy;
    bool trace, initialised, forked, shut_down;
    uint64_t settings[SIM_SETTING_COUNT];
    uint64_t counters[SIM_COUNTER_COUNT];
    uint64_t bytes_used[MAX_DEVICES];
    uint64_t sms_held[MAX_DEVICES];
};

struct sim_thread {
    uint64_t generation, id;
    struct sim_context *stack[MAX_CONTEXT_DEPTH];
    size_t depth;
    CUstreamCaptureMode capture_mode;
    bool per_thread; /* the call in progress is a _ptds or _ptsz one */
    bool waited;
    const char *last_call;
    struct {
        struct sim_stream *stream;
        uint64_t id;
    } streams[MAX_CONTEXTS];
};

extern struct sim_state model;

void model_lock(void);
void model_unlock(void);
struct sim_thread *this_thread(void);
uint64_t random_below(uint64_t limit);
uint64_t round_up(uint64_t value, uint64_t unit);
void *must_allocate(size_t size);
void *must_grow(void *array, size_t count, size_t item_size); /* makes room for one more */
_Noreturn void fatal(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* ---- entries.c, calls.c, resolver.c ---- */

enum needs {
    NOTHING,
    INIT,
    CONTEXT,
    UNSAFE /* a context, and no capture that forbids potentially unsafe calls */
};

struct entry_point {
    const char *symbol, *name;
    int since;
    enum needs needs;
    void (*address)(void);
    uint64_t calls;
    bool per_thread, hidden;
};

extern struct entry_point entries[];
extern const size_t entry_count;
extern const int built_version;

CUresult call_begin(struct entry_point *entry, const void *caller);
CUresult call_end(const struct entry_point *entry, const void *caller, CUresult result);
void calls_reset(void);
CUresult resolve(const char *name, void **function, int version, uint64_t flags,
                 CUdriverProcAddressQueryResult *status);
CUresult resolve_or_fail(const char *name, void **function, int version, uint64_t flags);
CUresult export_table(const void **table, const CUuuid *id);
CUresult error_name(CUresult error, const char **name);

/* ---- context.c ---- */

struct sim_context {
    struct sim_object object;
    size_t index;
    uint64_t id;
    CUdevice device;
    unsigned flags;
    CUresult fault;
    struct sim_stream *legacy;
    size_t limits[CU_LIMIT_MAX];
    uint64_t peers[MAX_CONTEXTS]; /* by index, the id of each context that it may reach */
    uint64_t variables[MAX_VARIABLES];
    struct page *pages; /* that small blocks share */
    struct heap *heap;
    struct sim_texture_reference texture;
};

struct sim_context *context_current(void);
struct sim_context *context_find(CUcontext handle); /* NULL means the current one */
CUresult context_check(void);
void context_fault(struct sim_context *context);
void contexts_reset(void);

/* ---- work.c, perform.c, schedule.c ---- */

struct side {
    uint64_t address;
    size_t pitch, slice_pitch;
};

struct extent {
    size_t width, height, depth; /* the width is in bytes */
};

struct action {
    enum {
        MARKER,
        KERNEL,
        COPY,
        SET,
        HOST_FUNCTION,
        WAIT_VALUE,
        WRITE_VALUE,
        FREE
    } kind;
    struct side to, from;
    bool pageable_to, pageable_from;
    struct extent extent;
    uint64_t value;
    size_t value_size;
    unsigned flags;
    const struct registered_kernel *kernel;
    const struct sim_function *code; /* with code_id, since handles are given out again */
    uint64_t code_id;
    unsigned grid[3], block[3], shared_bytes;
    struct sim_texture_reference texture;
    CUhostFn function;
    CUstreamCallback callback;
    CUstream callback_stream;
    void *argument;
    unsigned char *bytes; /* owned: a staged source, or a kernel's parameters */
    size_t byte_count;
};

struct sim_work {
    struct sim_work *older, *newer; /* among the unfinished */
    uint64_t id, stream_id, visit;
    unsigned references, queries;
    struct sim_context *context;
    bool blocking; /* the legacy stream's later work waits for it */
    bool followed; /* later work in its stream waits for it */
    bool started, returned, done;
    uint64_t sms, state[4];
    struct sim_work **needs;
    size_t need_count;
    struct action action;
};

extern struct sim_work *newest_work;

struct sim_work *work_new(struct sim_context *context,
                          const struct action *action); /* takes its bytes */
struct sim_work *work_marker(struct sim_context *context);
void work_needs(struct sim_work *work, struct sim_work *earlier);
void work_queue(struct sim_work *work);
struct sim_work *work_behind_context(struct sim_context *context); /* a marker, queued */
void work_finish(struct sim_work *work);
struct sim_work *work_hold(struct sim_work *work);
void work_release(struct sim_work *work);
void work_assign(struct sim_work **holder, struct sim_work *work);
void works_reset(void);

enum advance {
    STUCK,
    ADVANCED,
    FINISHED
};

enum advance perform(struct sim_work *work);
enum advance perform_kernel(struct sim_work *work);
const char *work_name(const struct sim_work *work);

/* Both take over the caller's reference to `work`, and return its context's fault. */
CUresult schedule_wait(struct sim_work *work);
CUresult schedule_query(struct sim_work *work);
CUresult schedule_wait_context(struct sim_context *context);
void schedule_after_call(void);
void schedule_everything(void);

/* ---- stream.c, event.c, capture.c, graph.c, nodes.c ---- */

struct sim_stream {
    struct sim_object object;
    uint64_t id;
    unsigned flags;
    int priority;
    struct sim_work *tail;
    struct capture *capture;
    size_t captured_tail;
};

enum blocking {
    ASYNCHRONOUS,
    WAIT_AFTER
};

struct sim_stream *stream_new(struct sim_context *context, unsigned flags);
CUresult stream_find(CUstream handle, struct sim_stream **stream);
/* As stream_find, for a call that submits or waits: the capture rules apply. */
CUresult stream_use(CUstream handle, struct sim_stream **stream);
void stream_append(struct sim_stream *stream, struct sim_work *work);
struct sim_work *stream_append_marker(struct sim_stream *stream, struct sim_work *also_after);
CUresult stream_submit(struct sim_stream *stream, const struct action *action, enum blocking how);
CUresult stream_wait_for_turn(struct sim_stream *stream);
void streams_leave_capture(const struct capture *capture);
void streams_sweep(const struct sim_context *context);
void events_sweep(const struct sim_context *context);

/* Nodes are numbered from 1, and need only earlier ones; 0 is none. */
struct graph {
    struct node {
        struct action action;
        size_t needs[2];
    } * nodes;
    size_t count;
    uint64_t id; /* an executable graph has its source's */
};

struct capture {
    struct capture *next;
    uint64_t id, thread;
    CUstreamCaptureMode mode;
    struct sim_stream *origin;
    bool invalid, has_blocking_stream;
    struct graph graph;
};

struct capture *capture_find(uint64_t id);
void capture_add(struct sim_stream *stream, const struct action *action, size_t also_after);
void capture_join(struct capture *capture, struct sim_stream *stream);
CUresult capture_invalidate(struct capture *capture, CUresult error);
CUresult capture_check_unsafe(void);
CUresult capture_check_legacy(const struct sim_context *context);
CUresult capture_check_context(const struct sim_context *context);
void capture_abandon(const struct sim_stream *stream);
struct graph *graph_find(CUgraph handle);
/* NULL unless its source exists too. */
struct graph *graph_find_executable(CUgraphExec handle, const struct graph **source);
size_t graph_append(struct graph *graph, const struct action *action, size_t after,
                    size_t also_after); /* returns the node's number */
void graph_clear(struct graph *graph);
CUgraph graph_adopt(struct graph *graph);
void graphs_sweep(const struct sim_context *context);

/* ---- addresses.c, allocation.c and the calls on memory ---- */

enum sim_memory {
    DEVICE,
    POOLED,
    VARIABLE,
    IMPORTED,
    MAPPED,
    MANAGED,
    PINNED,
    REGISTERED,
    PAGEABLE
};

struct allocation {
    uint64_t address, id;
    size_t size;
    enum sim_memory kind;
    struct sim_context *context; /* NULL for a __managed__ variable and a mapping */
    CUdevice device;
    unsigned char *bytes;
    unsigned char *decoy; /* what kernels get of __constant__ memory */
    struct pool *pool;    /* that counts it as used */
    int shared_file;      /* 0 until exported */
    unsigned flags;
    bool sync_memops, free_queued;
    struct allocation *previous, *next;
};

uint64_t address_take(size_t size, bool host_visible);
void address_give_back(uint64_t address, size_t size, bool host_visible);
bool address_is_ours(uint64_t address);
void addresses_reset(void);

bool kind_is_device(enum sim_memory kind);
bool context_reaches(const struct sim_context *context, const struct allocation *allocation);
CUresult allocation_new(struct sim_context *context, enum sim_memory kind, size_t size,
                        struct allocation **made);
/* Enters memory that the caller provides, and that deleting the entry leaves alone. */
struct allocation *allocation_adopt(struct sim_context *context, enum sim_memory kind,
                                    uint64_t address, size_t size);
CUresult allocation_register(struct sim_context *context, void *pointer, size_t size,
                             unsigned flags);
struct allocation *allocation_at(uint64_t address);
struct allocation *allocation_holding(uint64_t address, size_t size);
unsigned char *allocation_bytes(uint64_t address, size_t size);
void allocation_delete(struct allocation *allocation);
void allocations_sweep(const struct sim_context *context);
size_t side_span(const struct side *side, const struct extent *extent);
void mappings_reset(void);

/* ---- pages.c, pool.c, heap.c: what uses up a device ---- */

uint64_t whole_pages(uint64_t size);
bool capacity_take(CUdevice device, uint64_t size);
void capacity_give_back(CUdevice device, uint64_t size);
uint64_t block_take(struct sim_context *context, size_t size); /* 0 if there is no room */
void block_give_back(struct sim_context *context, uint64_t address, size_t size);

/* The frees that a synchronise has waited for. */
struct coverage {
    const struct sim_context *context;
    uint64_t last_id;
    uint64_t stream_id; /* 0 for the whole context */
    bool legacy;
};

void pools_settle(const struct coverage *coverage);
void pool_take_back(struct allocation *allocation);
void pools_reset(void);

CUresult heap_ensure(struct sim_context *context);
uint64_t heap_allocate(const struct sim_context *context, size_t size);
/* NULL unless the range is in use in that context's heap, or in any if `context` is NULL. */
unsigned char *heap_bytes(const struct sim_context *context, uint64_t address, size_t size);
bool address_is_in_heap(uint64_t address);
void heap_sweep(const struct sim_context *context);

/* ---- registry.c, module.c, texture.c ---- */

struct registered_kernel {
    struct registered_kernel *next;
    struct sim_kernel description;
    size_t count, offsets[SIM_MAX_PARAMETERS], size;
    bool uses_heap;
};

/* A CUfunction or, if it has no context, a CUkernel. */
struct sim_function {
    struct sim_object object;
    uint64_t id;
    const struct sim_object *module;
    const struct registered_kernel *kernel;
    struct {
        bool set;
        unsigned bytes;
    } shared_limits[MAX_DEVICES];
};

const struct registered_kernel *kernel_named(const char *name);
struct sim_kernel_traits kernel_traits(const struct registered_kernel *kernel);
CUresult variable_locate(struct sim_context *context, const char *name, uint64_t *address,
                         size_t *size);
void variables_reset(void);
CUresult function_in_context(const void *handle, struct sim_context *context,
                             const struct sim_function **function);
unsigned function_shared_limit(const struct sim_function *function);
void modules_sweep(const struct sim_context *context);
uint64_t texture_address(uint64_t texture);
void textures_sweep(const struct sim_context *context);

#endif
