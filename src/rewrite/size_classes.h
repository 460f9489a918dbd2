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
        bool varies;
    } recent[CLASSES_REMEMBERED];
};

/* The largest size in the class of `bytes`, which is above 0 and below 2^62. There are eight
 * classes to each doubling, but none is finer than the driver's own granularity. */
uint64_t size_class_top(uint64_t bytes);

/* Whether the driver would take as much device memory for `bytes` as for the top of its class. */
bool size_class_is_one_page(uint64_t bytes);

void size_classes_note_free(struct size_classes *classes, uint64_t bytes);

/* Returns whether a block for this allocation is likely to come and go with other sizes. */
bool size_classes_note_allocation(struct size_classes *classes, uint64_t bytes);

#endif
