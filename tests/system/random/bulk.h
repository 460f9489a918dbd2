/* What a wide buffer must hold before its words. Only large copies reach those bytes, and a program
 * has no races, so they are worked out in the order of its steps. */
#ifndef TESTS_RANDOM_BULK_H
#define TESTS_RANDOM_BULK_H

#include "system/random/program.h"

enum {
    BULK_BYTES = WIDE_BYTES - BUFFER_WORDS * sizeof(word)
};

struct bulk {
    unsigned char bytes[BULK_BYTES];
    unsigned char known[BULK_BYTES]; /* a mask */
};

/* The caller frees it. */
struct bulk *bulk_create(bool is_zero);

/* Both leave out what lies past the end, in the words. */
void bulk_write(struct bulk *bulk, size_t offset, const unsigned char *bytes, size_t count);
void bulk_check(const struct bulk *bulk, size_t offset, const unsigned char *found, size_t count);

#endif
