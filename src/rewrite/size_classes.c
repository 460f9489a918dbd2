#include "rewrite/size_classes.h"

#include "base/rules.h"
#include "track/allocations.h"

enum {
    CLASS_BITS = 3,
    GONE_MAX = 256,
    PROVEN_FREES = 4
};

static uint64_t granularity_of(uint64_t bytes)
{
    return bytes > DEVICE_PAGE / 2 ? DEVICE_PAGE : DEVICE_ALIGNMENT;
}

static uint64_t step_of(uint64_t bytes)
{
    uint64_t least = granularity_of(bytes);
    uint64_t step = (UINT64_C(1) << (63 - __builtin_clzll((bytes - 1) | 1))) >> CLASS_BITS;
    return step > least ? step : least;
}

uint64_t size_class_top(uint64_t bytes)
{
    return ((bytes - 1) | (step_of(bytes) - 1)) + 1;
}

/* Classes go up by one within a doubling, so a range of sizes fills neighbouring entries. */
static struct size_class *entry_of(struct size_classes *classes, uint64_t bytes)
{
    uint64_t step = step_of(bytes);
    uint64_t number = ((uint64_t)__builtin_ctzll(step) << CLASS_BITS) + (bytes - 1) / step;
    return &classes->recent[number % CLASSES_REMEMBERED];
}

uint64_t size_classes_largest(struct size_classes *classes, uint64_t bytes, bool spares_memory)
{
    const struct size_class *entry = entry_of(classes, bytes);
    uint64_t top = size_class_top(bytes);
    bool is_proven = (entry->top == top && entry->frees == PROVEN_FREES) || !rule(SLACK_EARNED);
    return is_proven && !spares_memory ? top : ((bytes - 1) | (granularity_of(bytes) - 1)) + 1;
}

void size_classes_note_free(struct size_classes *classes, uint64_t bytes)
{
    struct size_class *entry = entry_of(classes, bytes);
    if (entry->top != size_class_top(bytes))
        *entry = (struct size_class){.top = size_class_top(bytes), .freed = bytes};
    entry->varies |= entry->freed != bytes;
    entry->freed = bytes;
    entry->gone += entry->gone < GONE_MAX;
    entry->frees += entry->frees < PROVEN_FREES;
}

bool size_classes_note_allocation(struct size_classes *classes, uint64_t bytes)
{
    struct size_class *entry = entry_of(classes, bytes);
    if (entry->top != size_class_top(bytes) || !entry->gone)
        return !rule(SLACK_EARNED);
    entry->gone--;
    return entry->varies || entry->freed != bytes;
}
