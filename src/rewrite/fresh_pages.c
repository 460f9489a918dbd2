#include "rewrite/fresh_pages.h"

#include "base/spin.h"
#include "rewrite/workers.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* What one page table maps. Threads that fault in the same one contend for its lock. */
    PIECE = 2 << 20,
    POPULATE_WRITE = 23 /* MADV_POPULATE_WRITE, from Linux 5.14 */
};

struct range {
    uint64_t begin, end;
    _Atomic uint64_t done;
};

static void populate_piece(void *job, uint64_t piece)
{
    struct range *range = job;
    uint64_t begin = (range->begin / PIECE + piece) * PIECE;
    uint64_t end = begin + PIECE;
    begin = begin > range->begin ? begin : range->begin;
    end = end < range->end ? end : range->end;
    madvise((void *)begin, end - begin, POPULATE_WRITE);
    range->done++;
}

static void populate(struct range *range)
{
    uint64_t pieces = (range->end - 1) / PIECE - range->begin / PIECE + 1;
    if (!workers_take(populate_piece, range))
        return;
    workers_release(pieces);
    for (unsigned idle = 0; range->done < pieces;)
        if (!workers_help())
            spin_back_off(idle++);
    workers_give_back();
}

void fresh_pages_populate(uint64_t address, uint64_t bytes)
{
    int saved = errno;
    uint64_t page_mask = -(uint64_t)sysconf(_SC_PAGESIZE);
    unsigned char resident = 1;
    mincore((void *)((address + bytes / 2) & page_mask), 1, &resident);
    if (!(resident & 1))
        populate(&(struct range){.begin = address & page_mask, .end = address + bytes});
    errno = saved;
}
