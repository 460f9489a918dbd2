/* Sizes that one block may serve, and which of them have been seen to come and go. */
#ifndef ASYNCFILL_REWRITE_SIZE_CLASSES_H
#define ASYNCFILL_REWRITE_SIZE_CLASSES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CLASSES_REMEMBERED = 256
};

struct size_classes {
    struct size_class {
        uint64_t top;
        uint64_t freed; /* the size that went last */
        unsigned gone;  /* blocks that have gone, and not come again */
        unsigned frees; /* counted up to a few */
        bool varies;
    } recent[CLASSES_REMEMBERED];
};

/* The largest size in the class of `bytes`, which is above 0 and below 2^62. There are eight
 * classes to each doubling, but none is finer than the driver's own granularity. */
uint64_t size_class_top(uint64_t bytes);

/* The largest block that may serve `bytes`. It takes no more memory than the driver would, unless
 * the class has come and gone several times and the caller need not spare memory. */
uint64_t size_classes_largest(struct size_classes *classes, uint64_t bytes, bool spares_memory);

void size_classes_note_free(struct size_classes *classes, uint64_t bytes);

/* Returns whether a block for this allocation is likely to come and go with other sizes. */
bool size_classes_note_allocation(struct size_classes *classes, uint64_t bytes);

#endif
