/* A download into memory that has never been touched spends most of its time on page faults. */
#ifndef ASYNCFILL_REWRITE_FRESH_PAGES_H
#define ASYNCFILL_REWRITE_FRESH_PAGES_H

#include <stdint.h>

/* If the range seems untouched, has the workers fault it in for writing. Changes no byte. Where
 * that fails, so will the copy, in the way that the program expects. */
void fresh_pages_populate(uint64_t address, uint64_t bytes);

#endif
