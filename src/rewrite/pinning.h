/* Small pinned buffers of the library's own. */
#ifndef ASYNCFILL_REWRITE_PINNING_H
#define ASYNCFILL_REWRITE_PINNING_H

#include <stddef.h>

/* Zeroed pages, registered in the current context with these flags, or NULL. Inside capture_relax.
 */
void *pinning_map(size_t bytes, unsigned flags);

/* Once that context has ended, which unpinned them. Takes NULL. */
void pinning_forget(void *pages, size_t bytes);

#endif
