#include "track/uses.h"

#include "base/driver.h"
#include "base/hot.h"
#include "base/options.h"
#include "base/tree.h"
#include "track/addresses.h"
#include "track/process.h"

#include <stdlib.h>
#include <string.h>

/* A parameter block is at most 32,764 bytes. */
enum {
    PARAMETERS_MAX = 32764,
    WIDE_MAX = 128,
    /* How many launches are read: at the start, and after a write that could have gained from it,
     * or that may only be the set-up for such writes. */
    FIRST_LAUNCHES = 128,
    READ_LAUNCHES = 1024,
    SET_UP_LAUNCHES = 16,
    /* The back-off, in writes that gained nothing: a trial opens each period, and periods double.
     */
    TRIAL_WRITES = 64,
    PERIOD_MOST = 4096
};

/* The parameters of one kernel that are wide enough to hold an address, or half of one. */
struct layout {
    size_t count;
    struct {
        uint16_t index, size;
    } wide[WIDE_MAX];
};

struct function {
    CUfunction handle;
    struct layout layout;
};

static struct tree functions; /* by handle */
static atomic_int reads_left = FIRST_LAUNCHES;
static atomic_uint writes_since_gain;

static void add(struct uses *uses, const struct region *region, struct use use)
{
    uses->visible |= region_is_visible(region);
    uses->escaped |= region->escaped;
    if (uses->count == USES_MAX)
        uses->unreadable = true;
    else
        uses->list[uses->count++] = use;
}

HOT void uses_add_bytes(struct uses *uses, const struct region *region, uint64_t address,
                        uint64_t bytes)
{
    if (region->kind == MEMORY_PAGEABLE)
        return;
    /* Kernels name symbols without being handed them. */
    if (!region->context || region->kind == MEMORY_SYMBOL)
        uses->unreadable = true;
    add(uses, region, (struct use){address, address + bytes, region->begin, address});
}

static void add_pointer(uint64_t address, void *state)
{
    struct uses *uses = state;
    struct region found[2];
    size_t count = allocations_reached(address, found);
    for (size_t i = 0; i < count; i++)
        add(uses, &found[i], (struct use){found[i].begin, found[i].end, found[i].begin, address});
    if (!count && !uses->unreadable)
        uses->unreadable = address_is_unknown(address);
}

/* A launch takes a CUfunction or a CUkernel, and each query refuses the other kind. */
static CUresult parameter_size(CUfunction function, size_t index, size_t *size)
{
    size_t offset = 0;
    CUresult result = CUDA_ERROR_NOT_SUPPORTED;
    if (driver.kernel_parameter)
        result = driver.kernel_parameter((CUkernel)function, index, &offset, size);
    if (driver.function_parameter && result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE)
        result = driver.function_parameter(function, index, &offset, size);
    return result;
}

static bool query_layout(CUfunction function, struct layout *layout)
{
    layout->count = 0;
    for (size_t index = 0; index < PARAMETERS_MAX; index++) {
        size_t size = 0;
        CUresult result = parameter_size(function, index, &size);
        if (result != CUDA_SUCCESS)
            return result == CUDA_ERROR_INVALID_VALUE; /* past the last one */
        if (size < sizeof(uint32_t))
            continue;
        if (layout->count == WIDE_MAX || size > PARAMETERS_MAX)
            return false;
        layout->wide[layout->count].index = (uint16_t)index;
        layout->wide[layout->count++].size = (uint16_t)size;
    }
    return false;
}

static bool find_layout(CUfunction handle, struct layout *layout)
{
    if (process_has(PROCESS_CALLS_UNSEEN)) /* the handle may be another function's by now */
        return handle && query_layout(handle, layout);
    track_lock();
    struct function *function = tree_find(&functions, (uintptr_t)handle);
    if (function)
        *layout = function->layout;
    track_unlock();
    if (function)
        return true;
    if (!handle || !query_layout(handle, layout))
        return false;
    track_lock();
    if (!tree_find(&functions, (uintptr_t)handle) && (function = malloc(sizeof *function))) {
        *function = (struct function){handle, *layout};
        if (!tree_insert(&functions, (uintptr_t)handle, function))
            free(function);
    }
    track_unlock();
    return true;
}

static void read_bytes(struct uses *uses, const void *bytes, size_t size)
{
    addresses_notice_host(bytes, size);
    if (uses && size == sizeof(uint32_t))
        uses->unreadable |= address_half_is_known(bytes);
    else if (uses)
        addresses_scan(bytes, size, add_pointer, uses);
}

static bool read_extra(struct uses *uses, void **extra)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return false;
    }
    if (!buffer || !size || *size > PARAMETERS_MAX)
        return false;
    read_bytes(uses, buffer, *size);
    return true;
}

static bool read_parameters(struct uses *uses, CUfunction function, void **parameters)
{
    struct layout layout;
    if (!parameters)
        return true; /* it has none, or the launch will fail */
    if (!find_layout(function, &layout))
        return false;
    for (size_t i = 0; i < layout.count; i++) {
        const void *value = parameters[layout.wide[i].index];
        if (!value)
            return false;
        read_bytes(uses, value, layout.wide[i].size);
    }
    return true;
}

void uses_read_launch(struct uses *uses, CUfunction function, void **parameters, void **extra)
{
    if (extra && !parameters ? read_extra(uses, extra)
                             : read_parameters(uses, function, parameters))
        return;
    if (uses)
        uses->unreadable = true;
    if (process_has(PROCESS_DEVICE_READS_HOST))
        process_note(PROCESS_HOST_POINTERS);
}

static void allow_reads(int launches)
{
    atomic_store_explicit(&reads_left, launches, memory_order_relaxed);
}

/* A write with no launch since the last trial began is not counted, so set-up costs no trials. */
void uses_expect_write(bool could_gain)
{
    if (option(OPTION_MODE) < MODE_OVERLAP || reads_left >= READ_LAUNCHES)
        return;
    if (!could_gain) {
        if (reads_left < SET_UP_LAUNCHES)
            allow_reads(SET_UP_LAUNCHES);
        return;
    }
    unsigned writes = atomic_fetch_add_explicit(&writes_since_gain, 1, memory_order_relaxed) + 1;
    unsigned period = 1;
    while (period < PERIOD_MOST && period * 2 <= writes)
        period *= 2;
    if (writes % period == 0)
        allow_reads(READ_LAUNCHES);
    else if (writes % period == TRIAL_WRITES)
        allow_reads(0);
}

void uses_note_gain(void)
{
    if (writes_since_gain)
        atomic_store_explicit(&writes_since_gain, 0, memory_order_relaxed);
}

HOT bool uses_are_wanted(const struct stream *stream)
{
    return option(OPTION_MODE) >= MODE_OVERLAP && reads_left > 0 &&
           (stream->lane >= 0 || allocations_visible()) &&
           !process_has(PROCESS_HIDDEN_USES | PROCESS_CALLS_UNSEEN);
}

bool uses_take_turn(const struct stream *stream)
{
    if (!uses_are_wanted(stream))
        return false;
    atomic_fetch_sub_explicit(&reads_left, 1, memory_order_relaxed);
    return true;
}

bool uses_watch_host_pointers(void)
{
    return process_has(PROCESS_DEVICE_READS_HOST) &&
           !process_has(PROCESS_HOST_POINTERS | PROCESS_CALLS_UNSEEN) && rewriting();
}

void uses_forget_functions(void)
{
    track_lock();
    for (struct function *function; (function = tree_floor(&functions, UINT64_MAX));) {
        tree_remove(&functions, (uintptr_t)function->handle);
        free(function);
    }
    track_unlock();
}
