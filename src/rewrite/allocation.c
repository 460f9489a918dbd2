/* A free keeps its block and leaves a debt; the same request takes it back. */
#include "base/rules.h"
#include "rewrite/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/route.h"
#include "rewrite/state.h"
#include "rewrite/write.h"
#include "track/process.h"

enum {
    DRIVER_ALIGNMENT = 512,
    PADDING_MAX = 256 << 20,
    CHURN = 16
};

/* Device frees that went to the driver. */
static atomic_uint real_frees;

static enum reason permits_keeping(struct call *call)
{
    enum reason reason = state_permits(call, OPTION_FREES);
    return !reason && process.tells_apart && rule(KEPT_IDENTITY) ? REASON_IDENTITY : reason;
}

/* An address counts for the allocation that ends at it too, so kernels on buffers that the driver
 * packed end to end would all stay in order. One byte more keeps them apart, but is not taken
 * from a program that may have planned on every byte. Nor is it worth the extra page that the
 * driver might map each time for a program that keeps asking, and has no barrier to drop. */
static bool wants_padding(const struct call *call, uint64_t bytes)
{
    const struct route *route = call_route(call);
    return route && (real_frees < CHURN || route_ever_dropped(route)) &&
           bytes % DRIVER_ALIGNMENT == 0 && !process.budgets && bytes != 0 &&
           books_padding() + padding_cost(bytes) <= PADDING_MAX;
}

static CUresult allocate(struct call *call, uint64_t bytes, bool *padded)
{
    *padded = wants_padding(call, bytes);
    if (*padded) {
        call->arguments->word[1] = bytes + 1;
        CUresult result = call_forward(call);
        call->arguments->word[1] = bytes;
        if (result != CUDA_ERROR_OUT_OF_MEMORY)
            return result;
        *padded = false;
    }
    return call_forward(call);
}

static bool reuse(struct call *call, struct request request)
{
    struct facts *facts = &call->facts;
    if (!call_pointer(call, 0) || !request.width || permits_keeping(call) != REASON_NONE)
        return false;
    struct block block = cache_take(&call->context->rewrites->cache, request);
    if (!block.address)
        return false;
    *(CUdeviceptr *)call_pointer(call, 0) = facts->dst = block.address;
    facts->bytes = block.bytes;
    facts->reason = REASON_REWRITTEN;
    return true;
}

static void book(struct call *call, struct request request, bool padded)
{
    struct facts *facts = &call->facts;
    const CUdeviceptr *address = call_pointer(call, 0);
    if (!address || !facts->bytes)
        return;
    facts->dst = *address;
    books_add(&(struct place){.kind = MEMORY_DEVICE,
                              .begin = *address,
                              .end = *address + facts->bytes,
                              .context = call->context,
                              .request = request,
                              .padded = padded});
}

CUresult rewrite_allocate(struct call *call)
{
    struct request request = {.width = call_word(call, 1)};
    call->facts.bytes = request.width;
    call->facts.dst_memory = MEMORY_DEVICE;
    if (reuse(call, request))
        return CUDA_SUCCESS;
    bool padded = false;
    CUresult result = allocate(call, request.width, &padded);
    if (result == CUDA_SUCCESS)
        book(call, request, padded);
    return result;
}

CUresult rewrite_allocate_pitch(struct call *call)
{
    size_t *pitch = call_pointer(call, 1);
    uint64_t rows = call_word(call, 3);
    struct request request = {0};
    if (pitch && rows && rows <= UINT32_MAX)
        request = (struct request){call_word(call, 2), (uint32_t)rows, call_unsigned(call, 4)};
    call->facts.dst_memory = MEMORY_DEVICE;
    if (request.rows && reuse(call, request)) {
        *pitch = call->facts.bytes / request.rows;
        return CUDA_SUCCESS;
    }
    CUresult result = call_forward(call);
    if (result == CUDA_SUCCESS && pitch) {
        call->facts.bytes = *pitch * rows;
        book(call, request, false);
    }
    return result;
}

/* Fresh allocations are zero in practice, and old programs lean on it. */
static enum reason zero(struct call *call, const struct outlook *outlook, const struct place *place)
{
    static const unsigned char nothing = 0;
    struct write write = {
        .shape = {place->begin, place->end - place->begin, 1, 1, 0, 0, &nothing, 1},
        .place = place,
    };
    if (!rule(KEPT_ZEROED))
        write.shape.width = 1;
    return write_on_debt(call, outlook, &write);
}

static enum reason keep(struct call *call, const struct place *place, CUresult *result)
{
    enum reason reason = permits_keeping(call);
    if (reason)
        return reason;
    if (!place->request.width || place->begin != call->facts.dst || place->context != call->context)
        return REASON_NOT_PLAIN;
    launch_expect_writes();
    struct outlook outlook = work_outlook(call->context, NULL);
    if (outlook.non_blocking_busy && rule(FREE_NON_BLOCKING))
        return REASON_NON_BLOCKING;
    reason = debt_claim(call, &outlook);
    if (reason)
        return reason;
    struct cache *cache = &call->context->rewrites->cache;
    struct block block = {place->begin, call->facts.bytes, place->request};
    reason = cache_admits(cache, &block);
    if (reason || (reason = zero(call, &outlook, place)) != REASON_REWRITTEN) {
        debt_release();
        return reason;
    }
    /* The debt stands before another thread can take the block. */
    *result = debt_commit(call);
    cache_put(cache, &block);
    debt_release();
    return reason;
}

/* A real free waits for every stream anyway, and that is quicker than placing a marker first. */
static void wait_for_debt(struct call *call)
{
    uint64_t serial = debt_serial();
    if (debt_is_owed() && relaxed_legacy_wait() == CUDA_SUCCESS)
        debt_covered(call->current, serial);
}

CUresult rewrite_free(struct call *call)
{
    struct facts *facts = &call->facts;
    facts->dst = call_word(call, 0);
    if (!facts->dst) {
        facts->kind = KIND_OTHER; /* the usual way to create a context; it waits for nothing */
        return call_forward(call);
    }
    struct place place = {.kind = MEMORY_OTHER};
    books_find(facts->dst, &place);
    facts->dst_memory = place.kind;
    facts->bytes = place.end - place.begin;
    if (place.kept && rule(KEPT_BOOKS)) {
        facts->reason = REASON_INVALID;
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUresult result = CUDA_SUCCESS;
    facts->reason = keep(call, &place, &result);
    if (facts->reason == REASON_REWRITTEN)
        return result;
    bool waits =
        place.kind == MEMORY_DEVICE && place.begin == facts->dst && place.context == call->current;
    if (waits)
        wait_for_debt(call);
    result = allocation_release(call, call_forward);
    if (result != CUDA_SUCCESS || !waits)
        return result;
    real_frees += real_frees < CHURN;
    if (facts->reason == REASON_CACHE_FULL || facts->reason == REASON_IDENTITY ||
        facts->reason == REASON_SHARED)
        cache_release_after_wait(call);
    return result;
}

CUresult allocation_release(struct call *call, CUresult (*forward)(struct call *))
{
    call_announce(call);
    debt_pay(call);
    /* First, since another thread may be given the address as soon as the driver has it back. */
    struct place place;
    bool booked = books_remove(call_word(call, 0), &place);
    if (booked && place_is_visible(&place))
        work_doubt(REASON_VISIBLE); /* a kernel that reached it may still be running */
    CUresult result = forward(call);
    if (booked && result != CUDA_SUCCESS)
        books_add(&place);
    return result;
}
