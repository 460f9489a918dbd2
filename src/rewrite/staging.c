#include "rewrite/staging.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/hot.h"
#include "base/options.h"
#include "base/spin.h"
#include "order/pieces.h"
#include "rewrite/chunks.h"
#include "rewrite/fresh_pages.h"
#include "rewrite/workers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    SLOTS = 8,
    SLOT_LEAST = 4 << 10,
    SLOT_MOST = 2 << 20,
    PIECES = 16, /* of each chunk */
    HUGE_PAGE = 2 << 20,
    /* Pinning is taken to cost what staging saves on this many times the ring's size. */
    WARM_UP = 8
};

struct staging {
    pthread_mutex_t lock; /* held through a copy, whose stream's earlier work has ended */
    _Atomic uint64_t seen;
    atomic_bool is_ready, is_unusable;
    unsigned char *mapping, *ring;
    uint64_t slot_bytes;
    CUevent moved[SLOTS]; /* behind the driver's copy of each slot */
};

struct transfer {
    struct {
        _Alignas(CACHE_LINE) atomic_uint pieces; /* that are done */
    } slot[SLOTS];
    struct chunks chunks;
    const struct staging *staging;
    uint64_t piece_bytes;
    /* Counts of chunks, in a cache line that only the calling thread touches. */
    struct {
        _Alignas(CACHE_LINE) uint64_t released;
        uint64_t worked, submitted, moved;
    };
};

static _Atomic uint64_t pinned; /* by every context */

struct staging *staging_create(void)
{
    return calloc(1, sizeof(struct staging)); /* glibc's mutex initialiser is all zeros */
}

static uint64_t slot_bytes_beside(uint64_t others)
{
    uint64_t bytes = (option(OPTION_STAGING_MAX) - others) / SLOTS / SLOT_LEAST * SLOT_LEAST;
    return bytes < SLOT_MOST ? bytes : SLOT_MOST;
}

static size_t mapping_bytes(const struct staging *staging)
{
    return SLOTS * staging->slot_bytes + HUGE_PAGE;
}

/* Huge pages, so that there are few to pin. A child has no use for them. */
static bool set_up(struct staging *staging)
{
    uint64_t others = pinned;
    do
        staging->slot_bytes = slot_bytes_beside(others);
    while (!atomic_compare_exchange_weak(&pinned, &others, others + SLOTS * staging->slot_bytes));
    size_t bytes = SLOTS * staging->slot_bytes;
    void *mapping = bytes ? mmap(NULL, mapping_bytes(staging), PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                          : MAP_FAILED;
    if (mapping == MAP_FAILED)
        return false;
    staging->mapping = mapping;
    staging->ring = staging->mapping + -(uintptr_t)mapping % HUGE_PAGE;
    madvise(staging->ring, bytes, MADV_HUGEPAGE);
    madvise(staging->ring, bytes, MADV_DONTFORK);
    for (size_t i = 0; i < SLOTS; i++)
        if (driver.event_create(&staging->moved[i], CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
            return false;
    return driver.host_register(staging->ring, bytes, 0) == CUDA_SUCCESS;
}

enum reason staging_prepare(struct staging *staging, uint64_t bytes)
{
    if (staging->is_unusable || (!staging->is_ready && !slot_bytes_beside(pinned)))
        return REASON_NO_STAGING;
    if (staging->is_ready)
        return REASON_NONE;
    staging->seen += bytes;
    if (staging->seen < slot_bytes_beside(pinned) * SLOTS * WARM_UP)
        return REASON_WARMING_UP;
    exclusion_announce();
    int saved = errno;
    pthread_mutex_lock(&staging->lock);
    if (!staging->is_ready && !staging->is_unusable) {
        CUstreamCaptureMode mode = capture_relax();
        staging->is_ready = set_up(staging);
        staging->is_unusable = !staging->is_ready;
        capture_restore(mode);
    }
    pthread_mutex_unlock(&staging->lock);
    errno = saved;
    return staging->is_ready ? REASON_NONE : REASON_NO_STAGING;
}

void staging_close(struct staging *staging)
{
    staging->is_unusable = true;
    pinned -= SLOTS * staging->slot_bytes;
    if (staging->ring)
        madvise(staging->ring, SLOTS * staging->slot_bytes, MADV_DONTNEED);
}

void staging_free(struct staging *staging)
{
    if (staging->mapping)
        munmap(staging->mapping, mapping_bytes(staging));
    free(staging);
}

static unsigned char *slot_of(const struct staging *staging, uint64_t chunk)
{
    return staging->ring + chunk % SLOTS * staging->slot_bytes;
}

static void do_piece(void *job, uint64_t piece)
{
    struct transfer *transfer = job;
    const struct chunks *chunks = &transfer->chunks;
    struct chunk chunk = chunks_at(chunks, piece / PIECES);
    uint64_t within = piece % PIECES * transfer->piece_bytes;
    if (within < chunk.bytes) {
        struct chunk part = {chunk.offset + within, chunk.bytes - within};
        part.bytes = part.bytes < transfer->piece_bytes ? part.bytes : transfer->piece_bytes;
        chunks_move(chunks, part, slot_of(transfer->staging, piece / PIECES) + within);
    }
    transfer->slot[piece / PIECES % SLOTS].pieces++;
}

/* Each returns whether it got further. */
static bool release_chunks(struct transfer *transfer, uint64_t end)
{
    end = end < transfer->chunks.count ? end : transfer->chunks.count;
    if (end <= transfer->released)
        return false;
    transfer->released = end;
    workers_release(end * PIECES);
    return true;
}

static bool collect_chunk(struct transfer *transfer)
{
    atomic_uint *pieces = &transfer->slot[transfer->worked % SLOTS].pieces;
    if (*pieces < PIECES)
        return false;
    *pieces = 0;
    transfer->worked++;
    return true;
}

static CUresult submit_chunk(struct transfer *transfer, CUstream stream)
{
    uint64_t index = transfer->submitted++;
    CUresult result = chunks_submit(&transfer->chunks, chunks_at(&transfer->chunks, index),
                                    slot_of(transfer->staging, index), stream);
    return result ? result : driver.event_record(transfer->staging->moved[index % SLOTS], stream);
}

/* Returns CUDA_ERROR_NOT_READY if there was nothing to do. */
static CUresult step(struct transfer *transfer, CUstream stream)
{
    bool is_upload = transfer->chunks.is_upload;
    if (release_chunks(transfer, transfer->moved + (is_upload ? SLOTS : 0)) ||
        collect_chunk(transfer))
        return CUDA_SUCCESS;
    if (transfer->submitted < transfer->worked + (is_upload ? 0 : SLOTS) &&
        transfer->submitted < transfer->chunks.count)
        return submit_chunk(transfer, stream);
    if (transfer->moved == transfer->submitted)
        return CUDA_ERROR_NOT_READY;
    CUresult result = driver.event_query(transfer->staging->moved[transfer->moved % SLOTS]);
    transfer->moved += result == CUDA_SUCCESS;
    return result;
}

static bool run(struct transfer *transfer, CUstream stream)
{
    uint64_t count = transfer->chunks.count;
    CUresult result = CUDA_SUCCESS;
    for (unsigned idle = 0; transfer->moved < count || transfer->worked < count;) {
        result = step(transfer, stream);
        if (result == CUDA_SUCCESS || (result == CUDA_ERROR_NOT_READY && workers_help()))
            idle = 0;
        else if (result == CUDA_ERROR_NOT_READY)
            spin_back_off(idle++);
        else
            break;
    }
    for (unsigned idle = 0; transfer->worked < transfer->released; idle++)
        if (!collect_chunk(transfer) && !workers_help())
            spin_back_off(idle);
    return result == CUDA_SUCCESS;
}

enum reason staging_copy(struct staging *staging, const struct call *call)
{
    /* The first and the last chunk overlap with nothing, so a short copy gets shorter ones. */
    uint64_t most = staging->slot_bytes;
    while (most > staging->slot_bytes / 4 && call->facts.bytes < most * SLOTS)
        most /= 2;
    struct transfer transfer = {
        .chunks = chunks_plan(&call->copy, call->facts.kind == KIND_UPLOAD, most),
        .staging = staging,
        .piece_bytes = most / PIECES,
    };
    uint64_t deadline = pieces_deadline(call);
    for (unsigned round = 0; pthread_mutex_trylock(&staging->lock) != 0; round++) {
        if (clock_ns() > deadline)
            return REASON_NO_STAGING;
        spin_back_off(round);
    }
    if (!transfer.chunks.is_upload && call->copy.dst.extent == call->facts.bytes)
        fresh_pages_populate(call->copy.dst.address, call->facts.bytes);
    enum reason reason = REASON_NO_STAGING;
    if (!staging->is_unusable && workers_take(do_piece, &transfer)) {
        reason = run(&transfer, call->stream->handle) ? REASON_REWRITTEN : REASON_FAILED;
        workers_give_back();
    }
    if (reason == REASON_FAILED)
        staging->is_unusable = true; /* a chunk may still be on its way */
    pthread_mutex_unlock(&staging->lock);
    return reason;
}
