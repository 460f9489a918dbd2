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

static void decode_allocate(struct call *call)
{
    call->operation = OPERATION_ALLOCATE;
    call->allocation = (struct allocate_call){.request.width = call_word(call, 1),
                                              .address = call_pointer(call, 0)};
    call->facts.bytes = call_word(call, 1);
    call->facts.dst_memory = MEMORY_DEVICE;
}

static void decode_allocate_pitch(struct call *call)
{
    struct allocate_call *allocation = &call->allocation;
    uint64_t rows = call_word(call, 3);
    call->operation = OPERATION_ALLOCATE;
    *allocation =
        (struct allocate_call){.address = call_pointer(call, 0), .pitch = call_pointer(call, 1)};
    if (allocation->pitch && rows && rows <= UINT32_MAX)
        allocation->request =
            (struct block_request){call_word(call, 2), (uint32_t)rows, call_unsigned(call, 4)};
    call->facts.dst_memory = MEMORY_DEVICE;
}

/* A block that is reused never left the table. */
static void after_allocate(struct call *call)
{
    const struct allocate_call *allocation = &call->allocation;
    if (!call_succeeded(call) || call->facts.reason == REASON_REWRITTEN || !allocation->address)
        return;
    struct region region = {
        .kind = MEMORY_DEVICE, .request = allocation->request, .padded = allocation->padded};
    add(call, region, *allocation->address,
        allocation->pitch ? *allocation->pitch * call_word(call, 3) : call->facts.bytes);
}

const struct handler allocate_handler = {
    .decode = decode_allocate, .after = after_allocate, .needs = NEEDED_AT_PADDED_SIZE};
const struct handler allocate_pitch_handler = {.decode = decode_allocate_pitch,
                                               .after = after_allocate};

static void add_visible(struct call *call, struct region region)
{
    if (call_succeeded(call))
        add(call, region, call_answer(call, 0), call_word(call, 1));
}

static void after_managed(struct call *call)
{
    add_visible(call, (struct region){.kind = MEMORY_MANAGED});
}

static void after_host(struct call *call)
{
    add_visible(call, (struct region){.kind = MEMORY_PINNED});
}

static void after_host_flags(struct call *call)
{
    bool combined = call_unsigned(call, 2) & CU_MEMHOSTALLOC_WRITECOMBINED;
    add_visible(call, (struct region){.kind = MEMORY_PINNED, .unreadable = combined});
}

const struct handler allocate_managed_handler = {.after = after_managed};
const struct handler allocate_host_handler = {.after = after_host};
const struct handler allocate_host_flags_handler = {.after = after_host_flags};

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

static void decode_free_host(struct call *call)
{
    call->facts.dst = call_word(call, 0);
    call->facts.dst_memory = MEMORY_PINNED;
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
/* It takes memory from cuMemAlloc too. */
const struct handler free_async_handler = {
    .before = before_free, .after = after_free, .needs = NEEDED_NEAR_PADDING};
