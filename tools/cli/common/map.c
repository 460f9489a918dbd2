#include "common/map.h"

#include "base/log.h"
#include "common/pool.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct pair {
    const void *key;
    size_t size;
    void *value;
};

static int compare(const void *left, const void *right)
{
    const struct pair *a = left;
    const struct pair *b = right;
    return a->size == b->size ? memcmp(a->key, b->key, a->size) : ORDER(a->size, b->size);
}

static void keep_entry(void *entry)
{
    (void)entry;
}

static void release(void *root)
{
    tdestroy(*(void **)root, keep_entry);
}

void **map_slot(struct map *map, const void *key, size_t size)
{
    if (!map->root) { /* in the pool, since the map itself may be gone by the time of release */
        map->root = pool_zeroed(1, sizeof(void *));
        pool_defer(release, map->root);
    }
    struct pair wanted = {key, size, NULL};
    struct pair **found = tfind(&wanted, map->root, compare);
    if (!found) {
        wanted.key = pool_copy(key, size);
        found = tsearch(pool_copy(&wanted, sizeof wanted), map->root, compare);
    }
    if (!found) {
        log_line("out of memory");
        exit(EXIT_FAILURE);
    }
    return &(*found)->value;
}

void **map_text_slot(struct map *map, const char *key)
{
    return map_slot(map, key, strlen(key));
}
