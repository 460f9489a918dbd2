#include "rewrite/fresh_pages.h"

#include "base/spin.h"
#include "rewrite/workers.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* What one page table maps. Threads that fault in the same one contend for its lock. */
    PIECE_MOST = 2 << 20,
    PIECE_LEAST = 512 << 10,
    PIECES_WANTED = 8,
    POPULATE_WRITE = 23 /* MADV_POPULATE_WRITE, from Linux 5.14 */
};

struct range {
    uint64_t begin, end;
    uint64_t piece_bytes; /* pieces are aligned to it */
    _Atomic uint64_t done;
};

static void populate_piece(void *job, uint64_t piece)
{
    struct range *range = job;
    uint64_t begin = (range->begin / range->piece_bytes + piece) * range->piece_bytes;
    uint64_t end = begin + range->piece_bytes;
    begin = begin > range->begin ? begin : range->begin;
    end = end < range->end ? end : range->end;
    madvise((void *)begin, end - begin, POPULATE_WRITE);
    range->done++;
}

static void populate(struct range *range)
{
    while (range->piece_bytes > PIECE_LEAST &&
           range->end - range->begin < range->piece_bytes * PIECES_WANTED)
        range->piece_bytes /= 2;
    uint64_t pieces = (range->end - 1) / range->piece_bytes - range->begin / range->piece_bytes + 1;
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
        populate(&(struct range){address & page_mask, address + bytes, .piece_bytes = PIECE_MOST});
    errno = saved;
}
