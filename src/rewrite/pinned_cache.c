/* Pinning takes a millisecond, so a freed pinned block is kept for the next allocation. The free
 * always waits: the host could otherwise write to the block while a copy still reads it. */
#include "base/driver.h"
#include "base/rules.h"
#include "order/flush.h"
#include "order/wait.h"
#include "rewrite/allocate.h"
#include "rewrite/rewrite.h"
#include "track/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *pinned_cache_start(const struct context *context)
{
    struct blocks *blocks = calloc(1, sizeof *blocks);
    if (blocks) {
        blocks->cap = option(OPTION_PINNED_MAX);
        blocks->slack = &context->pinned_slack;
    }
    return blocks;
}

enum reason pinned_cache_screen(const struct call *call)
{
    bool is_ours = call->operation == OPERATION_FREE_PINNED
                       ? call->release.region.kind == MEMORY_PINNED
                       : call->allocation.address && call->allocation.variety && call->facts.bytes;
    return is_ours ? REASON_NONE : REASON_UNRELATED;
}

static void release(struct context *context, bool is_all)
{
    struct block list[BLOCKS_MAX];
    size_t count = (is_all ? blocks_take_all
                           : blocks_take_stale)(context->rewrites[REWRITE_pinned_cache], list, 0);
    if (!count)
        return;
    struct context_switch entered = context_enter(context);
    CUstreamCaptureMode mode = capture_relax();
    for (size_t i = 0; i < count; i++) {
        struct region region;
        allocations_remove(list[i].address, &region);
        driver.free_host((void *)list[i].address);
    }
    capture_restore(mode);
    context_leave(entered);
}

static uint64_t page_size(void)
{
    return (uint64_t)sysconf(_SC_PAGESIZE);
}

/* Its owner may have protected the pages that it had to itself, or kept them from children. */
static bool open_pages(const struct block *block)
{
    uint64_t begin = (block->address + page_size() - 1) & -page_size();
    uint64_t end = (block->address + block->capacity) & -page_size();
    if (end <= begin)
        return true;
    int saved = errno;
    bool is_open = mprotect((void *)begin, end - begin, PROT_READ | PROT_WRITE) == 0;
    madvise((void *)begin, end - begin, MADV_DOFORK);
    errno = saved;
    return is_open;
}

static enum reason keep(struct call *call, struct blocks *blocks)
{
    struct block block;
    /* The child of a fork shares the pages, and would see the next owner's bytes. */
    if (allocations_forked_with(&call->release.region) && rule(KEPT_UNSHARED))
        return REASON_SHARED;
    enum reason reason = blocks_admit(blocks, call, &block);
    if (reason || (reason = wait_as_free(call)))
        return reason;
    if (!open_pages(&block))
        return REASON_FAILED;
    call->facts.kept_wait = true;
    if (!blocks_put(blocks, &block))
        return REASON_CACHE_FULL;
    if (process_has_stopped()) /* the library may have retired before the block came */
        release(call->context, true);
    return rewrite_done(call, CUDA_SUCCESS);
}

static enum reason reuse(struct call *call, struct blocks *blocks)
{
    uint64_t bytes = call->facts.bytes;
    struct block block = blocks_take(blocks, bytes, call->allocation.variety, 0, false).block;
    if (!block.address)
        return allocate_rounded(call, bytes, blocks_rounding(blocks, bytes, false));
    if (rule(KEPT_ZEROED))
        memset((void *)block.address, 0, bytes);
    return allocate_kept(call, &block, bytes);
}

enum reason pinned_cache_attempt(struct call *call)
{
    struct blocks *blocks = call->context->rewrites[REWRITE_pinned_cache];
    return call->operation == OPERATION_FREE_PINNED ? keep(call, blocks) : reuse(call, blocks);
}

/* A real free has just waited, so blocks that are of no more use can go too. */
void pinned_cache_forwarded(struct call *call)
{
    if (call->operation == OPERATION_FREE_PINNED && call->context &&
        call->release.region.context == call->context &&
        (call->facts.reason == REASON_CACHE_FULL || process_has_stopped()))
        release(call->context, process_has_stopped());
}

static bool is_hopeless(const struct call *call)
{
    return call->operation == OPERATION_ALLOCATE_PINNED &&
           call->facts.bytes / page_size() > (uint64_t)sysconf(_SC_PHYS_PAGES);
}

/* The driver has no way to unpin without waiting for the device, so few calls ask for it. */
void pinned_cache_flush(struct call *call, unsigned what)
{
    if (!(what & FLUSH_PINNED) || (call && is_hopeless(call)))
        return;
    for (struct context *context = NULL; (context = context_visit_next(context));)
        release(context, true);
}
