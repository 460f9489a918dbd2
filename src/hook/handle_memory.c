/* Calls that make memory or end it. */
#include "base/rules.h"
#include "hook/entries.h"
#include "track/addresses.h"
#include "track/process.h"

static void add(struct call *call, struct region region, uint64_t address, uint64_t bytes)
{
    call->facts.dst = region.begin = address;
    call->facts.bytes = bytes;
    call->facts.dst_memory = region.kind;
    region.end = address + bytes;
    region.context = call->context;
    if (address && bytes)
        allocations_add(&region);
}

/* Pitched device blocks are like any other. A pinned one must have the same flags. */
enum {
    VARIETY_DEVICE = 1,
    VARIETY_PINNED,
    VARIETY_FLAGS_FROM,
    PINNED_FLAGS =
        CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED
};

static void decode_sized(struct call *call, enum memory_kind kind, unsigned variety)
{
    call->operation = kind == MEMORY_PINNED ? OPERATION_ALLOCATE_PINNED : OPERATION_ALLOCATE;
    call->allocation = (struct allocate_call){.address = call_pointer(call, 0), .variety = variety};
    call->facts.bytes = call_word(call, 1);
    call->facts.dst_memory = kind;
}

static void decode_allocate(struct call *call)
{
    decode_sized(call, MEMORY_DEVICE, VARIETY_DEVICE);
}

static void decode_allocate_pitch(struct call *call)
{
    unsigned element = call_unsigned(call, 4);
    bool is_usual = call_pointer(call, 1) && (element == 4 || element == 8 || element == 16);
    decode_sized(call, MEMORY_DEVICE, is_usual ? VARIETY_DEVICE : 0);
    call->facts.bytes = 0;
    call->allocation.pitch = call_pointer(call, 1);
    call->allocation.width = call_word(call, 2);
    call->allocation.rows = call_word(call, 3);
}

static void decode_host(struct call *call)
{
    decode_sized(call, MEMORY_PINNED, VARIETY_PINNED);
}

static void decode_host_flags(struct call *call)
{
    unsigned flags = call_unsigned(call, 2);
    decode_sized(call, MEMORY_PINNED, flags > PINNED_FLAGS ? 0 : VARIETY_FLAGS_FROM + flags);
}

/* A block that is reused never left the table. */
static void add_block(struct call *call, bool unreadable)
{
    const struct allocate_call *allocation = &call->allocation;
    if (!call_succeeded(call) || call->facts.reason == REASON_REWRITTEN || !allocation->address)
        return;
    struct region region = {.kind = call->facts.dst_memory,
                            .slack = allocation->slack,
                            .variety = allocation->variety,
                            .padded = allocation->padded,
                            .unreadable = unreadable};
    add(call, region, *allocation->address,
        allocation->pitch ? *allocation->pitch * allocation->rows : call->facts.bytes);
}

static void after_allocate(struct call *call)
{
    add_block(call, false);
}

static void after_host_flags(struct call *call)
{
    add_block(call, call_unsigned(call, 2) & CU_MEMHOSTALLOC_WRITECOMBINED);
}

static void after_managed(struct call *call)
{
    if (call_succeeded(call))
        add(call, (struct region){.kind = MEMORY_MANAGED}, call_answer(call, 0),
            call_word(call, 1));
}

const struct handler allocate_handler = {
    .decode = decode_allocate, .after = after_allocate, .needs = NEEDED_AT_PADDED_SIZE};
const struct handler allocate_pitch_handler = {.decode = decode_allocate_pitch,
                                               .after = after_allocate};
const struct handler allocate_host_handler = {.decode = decode_host, .after = after_allocate};
const struct handler allocate_host_flags_handler = {.decode = decode_host_flags,
                                                    .after = after_host_flags};
const struct handler allocate_managed_handler = {.after = after_managed};

static bool registers_a_device(const struct call *call)
{
    return call_unsigned(call, 2) & CU_MEMHOSTREGISTER_IOMEMORY;
}

static void track_register(struct call *call)
{
    if (registers_a_device(call))
        process_note(PROCESS_SHARED);
}

static void after_register(struct call *call)
{
    if (!call_succeeded(call))
        return;
    add(call, (struct region){.kind = MEMORY_PINNED, .unreadable = registers_a_device(call)},
        call_word(call, 0), call_word(call, 1));
    if (host_address_may_be_sent(call_word(call, 0)) && rule(ROUTE_UNKNOWN_ADDRESS))
        allocations_escape(call_word(call, 0));
}

const struct handler register_host_handler = {.track = track_register, .after = after_register};

static void decode_free(struct call *call)
{
    struct facts *facts = &call->facts;
    struct region *region = &call->release.region;
    call->release = (struct release){.region.kind = MEMORY_OTHER};
    facts->dst = call_word(call, 0);
    if (!facts->dst) {
        facts->kind = KIND_OTHER; /* the usual way to create a context; it waits for nothing */
        facts->effect = EFFECT_NONE;
        return;
    }
    call->operation = OPERATION_FREE;
    allocations_find(facts->dst, region);
    facts->dst_memory = region->kind;
    facts->bytes = region->end - region->begin;
    call->submission.waits = facts_host_wait(facts) == HOST_WAIT_CERTAIN &&
                             region->begin == facts->dst && region->context == call->current;
}

static void decode_unregister(struct call *call)
{
    call->facts.dst = call_word(call, 0);
    call->facts.dst_memory = MEMORY_PINNED;
}

static void decode_free_host(struct call *call)
{
    decode_unregister(call);
    call->release = (struct release){.region.kind = MEMORY_OTHER};
    if (allocations_find(call->facts.dst, &call->release.region))
        call->operation = OPERATION_FREE_PINNED;
}

/* First, since another thread may be given the address as soon as the driver has it back. */
static void before_free(struct call *call)
{
    struct release *release = &call->release;
    release->removed = allocations_remove(call_word(call, 0), &release->region);
    if (release->removed && region_is_visible(&release->region))
        work_note_hazard(REASON_VISIBLE); /* a kernel that reached it may still be running */
}

static void after_free(struct call *call)
{
    if (!call->served && !call_succeeded(call) && call->release.removed)
        allocations_add(&call->release.region);
}

const struct handler free_handler = {.decode = decode_free,
                                     .before = before_free,
                                     .after = after_free,
                                     .needs = NEEDED_NEAR_PADDING};
const struct handler free_host_handler = {.decode = decode_free_host,
                                          .before = before_free,
                                          .after = after_free,
                                          .needs = NEEDED_NEAR_PADDING};
const struct handler unregister_handler = {.decode = decode_unregister,
                                           .before = before_free,
                                           .after = after_free,
                                           .needs = NEEDED_NEAR_PADDING};
/* It takes memory from cuMemAlloc too. */
const struct handler free_async_handler = {
    .before = before_free, .after = after_free, .needs = NEEDED_NEAR_PADDING};
