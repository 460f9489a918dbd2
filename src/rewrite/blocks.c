#include "rewrite/blocks.h"

#include <string.h>

enum {
    WASTED_MAX = 4
};

static bool is_same(struct block_request a, struct block_request b)
{
    return a.width == b.width && a.rows == b.rows && a.element == b.element;
}

enum reason blocks_admit(struct blocks *blocks, const struct block *block)
{
    enum reason reason = REASON_NONE;
    spin_lock(&blocks->lock);
    if (block->bytes > blocks->cap) {
        reason = REASON_TOO_LARGE;
    } else if (blocks->resting || blocks->wasted >= WASTED_MAX) {
        blocks->recent[blocks->recent_count++ % BLOCKS_RECENT] = block->request;
        reason = REASON_NO_GAIN;
    } else if (blocks->count == BLOCKS_MAX || blocks->bytes + block->bytes > blocks->cap) {
        blocks->resting = !blocks->reused;
        reason = REASON_CACHE_FULL;
    }
    spin_unlock(&blocks->lock);
    return reason;
}

void blocks_put(struct blocks *blocks, const struct block *block)
{
    spin_lock(&blocks->lock);
    allocations_set_kept(block->address, true);
    blocks->list[blocks->count++] = *block;
    blocks->bytes += block->bytes;
    spin_unlock(&blocks->lock);
}

struct block blocks_take(struct blocks *blocks, struct block_request request)
{
    struct block block = {0};
    spin_lock(&blocks->lock);
    for (size_t i = blocks->count; i-- > 0 && !block.address;) {
        if (!is_same(blocks->list[i].request, request))
            continue;
        block = blocks->list[i];
        blocks->list[i] = blocks->list[--blocks->count];
        blocks->bytes -= block.bytes;
        blocks->reused = true;
        blocks->wasted = 0;
        allocations_set_kept(block.address, false);
    }
    for (size_t i = 0; i < BLOCKS_RECENT && blocks->resting; i++)
        blocks->resting = !is_same(blocks->recent[i], request);
    spin_unlock(&blocks->lock);
    return block;
}

size_t blocks_take_all(struct blocks *blocks, struct block taken[BLOCKS_MAX], bool forced)
{
    spin_lock(&blocks->lock);
    size_t count = blocks->count;
    memcpy(taken, blocks->list, count * sizeof *taken);
    blocks->wasted += count && forced && !blocks->reused;
    blocks->reused &= !count;
    blocks->count = blocks->bytes = 0;
    spin_unlock(&blocks->lock);
    return count;
}
