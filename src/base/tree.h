/* An ordered map from 64-bit keys to pointers. Its nodes are wide, since the driver leaves the
 * processor's caches cold and a look-up costs a miss for each level. */
#ifndef ASYNCFILL_BASE_TREE_H
#define ASYNCFILL_BASE_TREE_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is an empty one. Once used, it keeps one node. */
struct tree {
    struct tree_node *root;
    unsigned height;
};

/* The key must not be in the tree. Returns false, having added nothing, if there is no memory. */
bool tree_insert(struct tree *tree, uint64_t key, void *value);

/* The key must be in the tree. */
void tree_remove(struct tree *tree, uint64_t key);

/* The value of the greatest key that is at most `key`, or NULL. */
void *tree_floor(const struct tree *tree, uint64_t key);

void *tree_find(const struct tree *tree, uint64_t key);

#endif
