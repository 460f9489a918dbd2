/* From bytes to a pointer. A zeroed map is empty; its memory is the pool's. */
#ifndef ASYNCFILL_CLI_MAP_H
#define ASYNCFILL_CLI_MAP_H

#include <stddef.h>

struct map {
    void *root;
};

/* Where the key's value is kept; NULL is there at first. The address never changes. */
void **map_slot(struct map *map, const void *key, size_t size);
void **map_text_slot(struct map *map, const char *key);

#endif
