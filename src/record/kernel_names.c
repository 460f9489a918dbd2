#include "record/kernel_names.h"

#include "base/driver.h"
#include "base/hot.h"
#include "record/names.h"
#include "record/table.h"

#include <string.h>

enum {
    SLOTS = 8192,
    TRIES = 8,
};

static struct kernel_name slots[SLOTS];
static HOT_DATA atomic_uint generation = 1;
static struct names symbols;

uint32_t kernel_names_intern(const char *symbol)
{
    size_t length = symbol ? strnlen(symbol, RECORD_TEXT_MAX - 1) : 0;
    struct name *name = length ? names_intern(&symbols, symbol, length, NAMES_MOST) : NULL;
    return name ? name_text(name) : 0;
}

/* A query for the first parameter refuses the other kind of handle, and tells a kernel that has no
 * parameters by another error. */
static bool was_accepted(CUresult result)
{
    return result == CUDA_SUCCESS || result == CUDA_ERROR_INVALID_VALUE;
}

const char *kernel_names_ask(uint64_t function)
{
    const char *name = NULL;
    size_t offset = 0;
    size_t size = 0;
    if (driver.kernel_parameter && driver.kernel_name &&
        was_accepted(driver.kernel_parameter((CUkernel)function, 0, &offset, &size)))
        return driver.kernel_name(&name, (CUkernel)function) == CUDA_SUCCESS ? name : NULL;
    if (driver.function_parameter && driver.function_name &&
        was_accepted(driver.function_parameter((CUfunction)function, 0, &offset, &size)))
        return driver.function_name(&name, (CUfunction)function) == CUDA_SUCCESS ? name : NULL;
    return NULL;
}

static bool is_current(const struct kernel_name *name, uint64_t function, unsigned now)
{
    return name->generation == now && name->function == function;
}

/* The function's own slot, or the one that it would take. */
static struct kernel_name *slot_for(uint64_t function, unsigned now)
{
    uint64_t hash = hash_add(0, function);
    for (size_t i = 0; i < TRIES; i++) {
        struct kernel_name *slot = &slots[(hash + i) % SLOTS];
        if (slot->generation != now || slot->function == function)
            return slot;
    }
    return &slots[hash % SLOTS];
}

bool kernel_names_find(uint64_t function, struct kernel_name *name)
{
    unsigned now = atomic_load_explicit(&generation, memory_order_relaxed);
    if (is_current(name, function, now))
        return true;
    const struct kernel_name *slot = slot_for(function, now);
    *name = is_current(slot, function, now) ? *slot : (struct kernel_name){0};
    return name->generation != 0;
}

uint32_t kernel_names_learn(uint64_t function, const char *symbol)
{
    unsigned now = atomic_load_explicit(&generation, memory_order_relaxed);
    struct kernel_name *slot = slot_for(function, now);
    *slot = (struct kernel_name){function, kernel_names_intern(symbol), now};
    return slot->text;
}

void kernel_names_forget(void)
{
    generation++;
}
