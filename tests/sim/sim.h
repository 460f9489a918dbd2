/* The simulated CUDA driver, tests/sim/libcuda.so.1, as tests see it.
 *
 * It models the ordering that CUDA documents and nothing kinder. Work is queued when submitted and
 * runs only when a call must wait for it, so a missing wait leaves a stale value every time. It
 * gives no timings.
 *
 * Programs find it through LD_LIBRARY_PATH. For the functions below, link either sim_driver (as
 * with -lcuda) or sim_runtime (a stand-in for the static cudart, which opens the driver on first
 * use). All are thread-safe, and none is counted or makes work run unless it says so.
 *
 * Environment, read when the driver is loaded:
 *   SIM_SEED=N              seeds the order of work; see sim_reset
 *   SIM_POLICY=lazy|newest|seeded|eager
 *   SIM_<SETTING>=N         any of enum sim_setting, by its name
 *   SIM_FAIL=name:N:error   sim_fail_call; SIM_FAIL_FROM=module:N:error is sim_fail_from
 *   SIM_HIDE=name,name      sim_hide
 *   SIM_REPORT=path         at exit, writes "name count" lines: each entry point that was called,
 *                           then each of enum sim_counter in lower case ("host_waits 3")
 *   SIM_TRACE=1             prints each call, and each piece of work as it runs, to stderr
 *
 * Two older drivers export nothing newer than themselves: tests/sim/12 (sim_driver_12) is
 * CUDA 12.0, and tests/sim/old (sim_driver_old) is CUDA 11.2, which is too old for sim_runtime.
 */
#ifndef TESTS_SIM_H
#define TESTS_SIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- Kernels ---- */

enum {
    SIM_MAX_PARAMETERS = 32,
    /* The dynamic shared memory that a launch may ask for, and the most that
     * MAX_DYNAMIC_SHARED_SIZE_BYTES can raise that to. */
    SIM_SHARED_BYTES = 48 << 10,
    SIM_SHARED_BYTES_OPT_IN = 227 << 10,
    SIM_EXIT_DEADLOCK = 86, /* the exit status when a wait can never end */
    SIM_EXIT_UNDEFINED = 87 /* and after a call that might do anything on a real driver */
};

enum sim_step {
    SIM_DONE,
    SIM_WAITING, /* still polling: the body is called again later, and keeps its SMs meanwhile */
    SIM_FAULT    /* the context gets the sticky error SIM_FAULT_ERROR */
};

/* A context has one texture reference, which cuModuleGetTexRef finds by any name in any image. */
struct sim_texture_reference {
    uint64_t address; /* from cuTexRefSetAddress */
    unsigned flags;   /* from cuTexRefSetFlags */
};

struct sim_launch {
    unsigned grid[3];
    unsigned block[3];
    unsigned shared_bytes;
    /* As it was at the launch, or when the graph's node was last set. */
    struct sim_texture_reference texture;
    void *parameters[SIM_MAX_PARAMETERS]; /* each points to a copy made at the launch */
    uint64_t state[4];                    /* zero at first; kept across SIM_WAITING */
};

/* One call stands for the whole grid. It may use sim_memory, sim_variable, sim_texture and
 * sim_malloc, and must call nothing else in the driver. */
typedef enum sim_step sim_kernel_body(struct sim_launch *launch);

#define SIM_PARAMETER(launch, index, type) (*(type *)(launch)->parameters[index])

struct sim_kernel {
    const char *name; /* for cuModuleGetFunction and cuLibraryGetKernel, in any image */
    sim_kernel_body *body;
    /* Ends at the first zero. Each is aligned to the largest power of two, up to 8, that divides
     * its size. */
    size_t parameter_sizes[SIM_MAX_PARAMETERS];
};

/* The description is copied. Registrations and loaded libraries outlive sim_reset.
 *
 * A kernel needs one free SM to start. While it is SIM_WAITING it holds one for each 2048 threads
 * of its grid, rounded up. Memsets and copies need none. */
void sim_register_kernel(const struct sim_kernel *kernel);

/* The same for a kernel that calls sim_malloc. The first launch of one in a context allocates the
 * device heap, or fails with CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES. */
void sim_register_heap_kernel(const struct sim_kernel *kernel);

/* In such a kernel: zeroed memory that lasts as long as the context, or 0 if the heap is full. */
uint64_t sim_malloc(size_t size);

/* What the compiler knows of a kernel. */
struct sim_kernel_traits {
    /* __cluster_dims__(x, y, z), or zeros. A grid that is no multiple of it gives
     * CUDA_ERROR_INVALID_CLUSTER_SIZE. */
    unsigned cluster[3];
    /* __cluster_dims__(): so does a launch that has no cluster size among its attributes. */
    bool needs_cluster;
    /* Dynamic parallelism. A node that began with a kernel without it cannot be given this one. */
    bool launches_kernels;
};

/* Copies the traits of the kernel with this name, which may be registered before or after. */
void sim_mark_kernel(const char *name, const struct sim_kernel_traits *traits);

/* Where a kernel finds `size` bytes at an address that it was given: device, heap, managed, pinned
 * or registered memory, or any host memory under SIM_HMM. Otherwise the kernel faults and this does
 * not return. Outside a kernel it lets a test look at memory without running anything, and gives
 * NULL for a bad range. */
void *sim_memory(uint64_t address, size_t size);

/* In a kernel: a registered variable's device address, and the one behind a linear texture. */
uint64_t sim_variable(const char *name);
uint64_t sim_texture(uint64_t texture);

/* Turns the first 8 bytes of a tensor map into the address behind it, and back. */
#define SIM_TENSOR_CIPHER(bits) ((uint64_t)(bits) ^ 0xa5c3965a3c69f00fU)

/* A __device__ variable (one per context) or __managed__ variable (one per process), found by
 * cuModuleGetGlobal, cuLibraryGetGlobal and cuLibraryGetManaged in any image. `initial` is copied;
 * NULL means zeros. */
void sim_register_variable(const char *name, size_t size, const void *initial, bool managed);

/* A __constant__ variable. Copies and memsets change it; what a kernel writes to it is lost. */
void sim_register_constant(const char *name, size_t size, const void *initial);

/* ---- What nvcc's generated code does; in sim_runtime only. Call these before using the name. */

/* `stub` is the address that the program gives to cudaLaunchKernel. */
void sim_runtime_kernel(const void *stub, const struct sim_kernel *kernel);
void sim_runtime_heap_kernel(const void *stub, const struct sim_kernel *kernel);
/* `symbol` is the address that it gives to cudaMemcpyToSymbol, and holds the initial value. */
void sim_runtime_variable(const void *symbol, const char *name, size_t size);
void sim_runtime_constant(const void *symbol, const char *name, size_t size);
/* *pointer is set to the variable's storage when the runtime starts, or now if it has. As with
 * nvcc, the host goes through that pointer. Either address serves as the symbol. */
void sim_runtime_managed(void **pointer, const char *name, size_t size);

/* ---- Graphs ----
 *
 * Where the documentation leaves doubt, the answer is the strict one:
 * - A graph, executable or not, ends with the context that was current when it was made.
 * - A kernel node is checked like a launch. Its `func` must be a CUfunction; a CUkernel goes in
 *   `kern`.
 * - An executable graph can be updated only while its source exists.
 * - Instantiating and destroying are potentially unsafe calls, which a capture may forbid.
 * - Instantiating, updating or launching a graph that has a function of an unloaded module in any
 *   node ends the process with SIM_EXIT_UNDEFINED. */

/* ---- The order of work ---- */

enum sim_policy {
    /* The default. A wait runs only what it depends on; the seed chooses among what is ready. */
    SIM_LAZY,
    /* The same, always choosing the newest: later work overtakes whatever it may. */
    SIM_NEWEST,
    /* Any call may also run any ready work, as the seed decides. Catches work that runs early. */
    SIM_SEEDED,
    /* Work runs as soon as it can. */
    SIM_EAGER
};

/* Under every policy, other work runs while what a wait depends on is SIM_WAITING, and queries
 * make progress: see SIM_QUERY_PATIENCE. */

/* Destroys every context, allocation and queued piece of work; restores settings, counters,
 * failures and hidden names to their defaults. No other thread may be in the driver. A preloaded
 * library is not told: reset or destroy the contexts through the API first. */
void sim_reset(uint64_t seed, enum sim_policy policy);

/* Changes the order from now on, and nothing else. */
void sim_reseed(uint64_t seed, enum sim_policy policy);

/* Stands for time passing: runs all work that can run. A host loop that polls memory must call
 * this, unless SIM_BACKGROUND_US is set. It is not a host wait, and no interposer sees it. */
void sim_progress(void);

/* ---- Settings, with their defaults ---- */

enum sim_setting {
    SIM_DEVICES,        /* 2; with 0, cuInit gives CUDA_ERROR_NO_DEVICE */
    SIM_CAPACITY,       /* bytes per device, used in pages of 2 MiB: 16 GiB */
    SIM_SMS,            /* per device: 8 */
    SIM_HMM,            /* kernels may use ordinary host memory: 0 */
    SIM_LATE_SOURCE,    /* an async copy from pageable memory reads its source when it runs: 0 */
    SIM_STAGING_MAX,    /* a larger async copy from pageable memory holds the host: 1 MiB */
    SIM_MODULE_ERROR,   /* what loading a module returns: 0 */
    SIM_DRIVER_VERSION, /* 13000; cuGetProcAddress finds nothing newer */
    SIM_QUERY_PATIENCE, /* queries of unfinished work say "not ready" this often, then run it: 3 */
    SIM_DEADLOCK_MS,    /* how long a stuck wait gives other threads to release it: 2000 */
    SIM_BACKGROUND_US,  /* if set, a driver thread calls sim_progress this often: 0 */
    SIM_POOLS,          /* memory pools, cuMemAllocAsync and cuMemFreeAsync are supported: 1 */
    SIM_FAULT_ERROR,    /* the sticky error after a fault: CUDA_ERROR_ILLEGAL_ADDRESS */
    SIM_SETTING_COUNT
};

void sim_set(enum sim_setting setting, uint64_t value);

/* ---- Counters ---- */

enum sim_counter {
    SIM_CALLS,        /* to all entry points */
    SIM_HOST_WAITS,   /* calls that held the host while they had unfinished work to wait for */
    SIM_UNFINISHED,   /* kernels, copies, memsets, host functions and memory operations queued */
    SIM_KERNELS_RUN,  /* to their end */
    SIM_LEGACY_WORK,  /* work, not events, submitted to a legacy stream: each is a barrier */
    SIM_EARLY_STARTS, /* launches that were allowed to start before the kernel in front had ended */
    SIM_DEVICE_BYTES, /* in the pages used now, on all devices */
    SIM_FAILURES,     /* injected so far */
    SIM_GRAPH_LAUNCHES,    /* that succeeded */
    SIM_EXECUTABLE_GRAPHS, /* alive now */
    SIM_COUNTER_COUNT
};

uint64_t sim_count(enum sim_counter counter);

/* Calls to one entry point, by its exported name: "cuMemcpyHtoD_v2", "cuMemsetD8_v2_ptds". */
uint64_t sim_calls(const char *symbol);

/* The calling thread's latest entry point, or "". */
const char *sim_last_call(void);

/* ---- Failures ---- */

/* The nth call from now (1 is the next; 0 is every one) returns `error` and does nothing. One
 * failure of each kind is armed at a time; an error of 0 disarms it. */
void sim_fail_call(const char *symbol, uint64_t nth, int error);

/* The same for calls to any entry point made from a loaded object whose path contains `module`.
 * The caller is judged by the return address, so an interposer's forwarded calls count too, unless
 * they are tail calls. */
void sim_fail_from(const char *module, uint64_t nth, int error);

/* Sees every call, in the calling thread and with no lock of the driver's held, so it may block.
 * `caller` is the return address. If before() returns an error, so does the call, having done
 * nothing. after(), if there is one, sees every result. */
struct sim_watcher {
    int (*before)(const char *symbol, const void *caller);
    void (*after)(const char *symbol, const void *caller, int result);
};

/* The watcher must outlive its use; NULL removes it. */
void sim_watch(const struct sim_watcher *watcher);

/* cuGetProcAddress no longer finds this function, named without suffixes. dlsym still does. */
void sim_hide(const char *name);

/* ---- Entry points of a driver newer than any build, for dlsym and cuGetProcAddress ---- */

/* What cuGetExportTable gives for any ID: a private way in, which no hook sees. */
struct sim_export_table {
    size_t size;
    uint64_t (*count)(enum sim_counter counter);
};

/* Reveals progress: sets *unfinished to sim_count(SIM_UNFINISHED), and runs nothing. */
int cuSimFutureProgress(uint64_t *unfinished);

/* Fills every argument register and some stack. Stores its arguments in order, then
 * sim_count(SIM_UNFINISHED) in integers[8]. */
int cuSimFutureArguments(int64_t integers[9], double reals[10], int64_t i0, int64_t i1, int64_t i2,
                         int64_t i3, int64_t i4, int64_t i5, int64_t i6, int64_t i7, double r0,
                         double r1, double r2, double r3, double r4, double r5, double r6,
                         double r7, double r8, double r9);

#endif
