/* A B+ tree whose nodes go only when they are empty. Without merging, its height is still
 * logarithmic in the number of insertions. */
#include "base/tree.h"

#include "base/hot.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 32,
    HEIGHT_MAX = 17 /* each further level takes WIDTH / 2 times the insertions */
};

/* An item is a value in a leaf, and elsewhere a node whose least key is exactly the item's. */
struct tree_node {
    size_t count;
    struct item {
        uint64_t key;
        void *target;
    } items[WIDTH];
};

/* How many keys are at most `key`. Unlike a bisection's, these loads do not wait for each other. */
static size_t rank(const struct tree_node *node, uint64_t key)
{
    size_t count = 0;
    for (size_t i = 0; i < node->count; i++)
        count += node->items[i].key <= key;
    return count;
}

static void put(struct tree_node *node, size_t at, struct item item)
{
    memmove(node->items + at + 1, node->items + at, (node->count++ - at) * sizeof item);
    node->items[at] = item;
}

static void erase(struct tree_node *node, size_t at)
{
    memmove(node->items + at, node->items + at + 1, (--node->count - at) * sizeof *node->items);
}

static bool add_level(struct tree *tree)
{
    struct tree_node *root = malloc(sizeof *root);
    if (!root)
        return false;
    root->count = 0;
    if (tree->root)
        put(root, 0, (struct item){tree->root->items[0].key, tree->root});
    *tree = (struct tree){root, tree->height + 1};
    return true;
}

/* The child of `parent`, which has room, where the key belongs; split first if it has none. */
static struct tree_node *child_with_room(struct tree_node *parent, uint64_t key)
{
    size_t at = rank(parent, key);
    at -= at > 0;
    struct tree_node *lower = parent->items[at].target;
    if (lower->count < WIDTH)
        return lower;
    struct tree_node *upper = malloc(sizeof *upper);
    if (!upper)
        return NULL;
    lower->count = upper->count = WIDTH / 2;
    memcpy(upper->items, lower->items + WIDTH / 2, WIDTH / 2 * sizeof *upper->items);
    put(parent, at + 1, (struct item){upper->items[0].key, upper});
    return key < upper->items[0].key ? lower : upper;
}

bool tree_insert(struct tree *tree, uint64_t key, void *value)
{
    if ((!tree->root || tree->root->count == WIDTH) && !add_level(tree))
        return false;
    struct tree_node *node = tree->root;
    for (unsigned level = 1; node && level < tree->height; level++)
        node = child_with_room(node, key);
    if (!node)
        return false;
    put(node, rank(node, key), (struct item){key, value});
    for (node = tree->root; key < node->items[0].key; node = node->items[0].target)
        node->items[0].key = key;
    return true;
}

/* An empty leaf stays, for a tree whose one item comes and goes. */
static void drop_levels(struct tree *tree)
{
    while (tree->height > 1 && tree->root->count == 1) {
        struct tree_node *root = tree->root;
        *tree = (struct tree){root->items[0].target, tree->height - 1};
        free(root);
    }
}

void tree_remove(struct tree *tree, uint64_t key)
{
    struct tree_node *path[HEIGHT_MAX] = {tree->root};
    unsigned level = 0;
    for (; level + 1 < tree->height; level++)
        path[level + 1] = path[level]->items[rank(path[level], key) - 1].target;
    erase(path[level], rank(path[level], key) - 1);
    for (; level > 0; level--) {
        struct tree_node *parent = path[level - 1];
        size_t at = rank(parent, key) - 1;
        if (path[level]->count) {
            parent->items[at].key = path[level]->items[0].key;
        } else {
            free(path[level]);
            erase(parent, at);
        }
    }
    drop_levels(tree);
}

static HOT struct item floor_item(const struct tree *tree, uint64_t key)
{
    struct item item = {0, tree->root};
    for (unsigned level = 0; level < tree->height; level++) {
        const struct tree_node *node = item.target;
        size_t count = rank(node, key);
        if (!count)
            return (struct item){0};
        item = node->items[count - 1];
    }
    return item;
}

HOT void *tree_floor(const struct tree *tree, uint64_t key)
{
    return floor_item(tree, key).target;
}

void *tree_find(const struct tree *tree, uint64_t key)
{
    struct item item = floor_item(tree, key);
    return item.key == key ? item.target : NULL;
}
