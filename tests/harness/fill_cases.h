/* Seeded random fills, and what each should leave in memory. */
#ifndef TESTS_HARNESS_FILL_CASES_H
#define TESTS_HARNESS_FILL_CASES_H

#include "fill/fill.h"

enum {
    CASE_POISON = 0xEE,
    CASE_GUARD = 64
};

/* A shape whose dst is an offset into `size` bytes, with guard bytes on both sides. */
struct fill_case {
    struct fill_shape shape;
    size_t size;
    unsigned char value[FILL_VALUE_MAX];
};

/* Starts the sequence for one test, from $FILL_SEED if it is set. */
void case_seed(uint64_t test);
size_t case_below(size_t bound);
void case_bytes(unsigned char *bytes, size_t size);

/* `usual`, or $FILL_CASES if it is set. */
size_t case_count(size_t usual);

/* A line of `count` values of random bytes. */
void case_line(struct fill_case *made, size_t offset, size_t value_size, size_t count);

/* A line, rows or a box of about `budget` bytes at most, and never more than twice that and 8 KiB.
 */
void case_random(struct fill_case *made, size_t budget);

/* The plain loops that every engine must agree with. `dst` is an offset into `memory`. */
void case_paint(const struct fill_shape *shape, unsigned char *memory);

/* Fails the test unless `memory` is poison with the case painted over it. */
void case_check(const struct fill_case *done, const unsigned char *memory);

#endif
