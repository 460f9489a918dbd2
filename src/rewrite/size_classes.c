#include "rewrite/size_classes.h"

#include "base/rules.h"
#include "track/allocations.h"

enum {
    CLASS_BITS = 3,
    GONE_MAX = 256
};

static uint64_t step_of(uint64_t bytes)
{
    uint64_t least = bytes > DEVICE_PAGE / 2 ? DEVICE_PAGE : DEVICE_ALIGNMENT;
    uint64_t step = (UINT64_C(1) << (63 - __builtin_clzll((bytes - 1) | 1))) >> CLASS_BITS;
    return step > least ? step : least;
}

uint64_t size_class_top(uint64_t bytes)
{
    return ((bytes - 1) | (step_of(bytes) - 1)) + 1;
}

bool size_class_is_one_page(uint64_t bytes)
{
    return size_class_top(bytes) - bytes <
           (bytes > DEVICE_PAGE / 2 ? DEVICE_PAGE : DEVICE_ALIGNMENT);
}

/* Classes go up by one within a doubling, so a range of sizes fills neighbouring entries. */
static struct size_class *entry_of(struct size_classes *classes, uint64_t bytes)
{
    uint64_t step = step_of(bytes);
    uint64_t number = ((uint64_t)__builtin_ctzll(step) << CLASS_BITS) + (bytes - 1) / step;
    return &classes->recent[number % CLASSES_REMEMBERED];
}

void size_classes_note_free(struct size_classes *classes, uint64_t bytes)
{
    struct size_class *entry = entry_of(classes, bytes);
    if (entry->top != size_class_top(bytes))
        *entry = (struct size_class){.top = size_class_top(bytes), .freed = bytes};
    entry->varies |= entry->freed != bytes;
    entry->freed = bytes;
    entry->gone += entry->gone < GONE_MAX;
}

bool size_classes_note_allocation(struct size_classes *classes, uint64_t bytes)
{
    struct size_class *entry = entry_of(classes, bytes);
    if (entry->top != size_class_top(bytes) || !entry->gone)
        return !rule(SLACK_EARNED);
    entry->gone--;
    return entry->varies || entry->freed != bytes;
}
