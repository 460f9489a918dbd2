/* Finds out whether bytes repeat one element, at next to no cost when they do not. */
#ifndef ASYNCFILL_BASE_PERIOD_H
#define ASYNCFILL_BASE_PERIOD_H

#include <stddef.h>

/* A period that holds at the start and at a few places throughout, or 0. It is at most `most` and a
 * sixteenth of `size`. */
size_t period_guess(const unsigned char *bytes, size_t size, size_t most);

/* How many bytes from the start repeat with that period: a multiple of it, and all of them if they
 * all do. It may stop some kilobytes short of the first difference. */
size_t period_extent(const unsigned char *bytes, size_t size, size_t period);

/* The size of the element that the bytes repeat from end to end, or 0. */
size_t period_exact(const unsigned char *bytes, size_t size, size_t most);

#endif
