/* Calls that give kernels a way to memory, or the host a way to a kernel's. */
#include "base/rules.h"
#include "hook/entries.h"
#include "order/debt.h"
#include "order/flush.h"
#include "track/addresses.h"
#include "track/process.h"

/* Where the device knows host memory by another address, the table cannot tell who reaches it. */
static void after_host_alias(struct call *call)
{
    if (call_succeeded(call) && call_answer(call, 0) != call_word(call, 1))
        process_note(PROCESS_ALWAYS_REACHED);
}

static void after_managed_symbol(struct call *call)
{
    if (call_succeeded(call) && rule(MANAGED_VARIABLES))
        process_note(PROCESS_ALWAYS_REACHED);
}

static void after_symbol(struct call *call)
{
    uint64_t address = call_succeeded(call) ? call_answer(call, 0) : 0;
    if (!address)
        return;
    struct region region = allocations_classify(address);
    if (region.kind == MEMORY_OTHER && region.end > region.begin && call->context) {
        region.kind = MEMORY_SYMBOL;
        region.context = call->context;
        allocations_add(&region);
    } else if (region.kind != MEMORY_SYMBOL && rule(MANAGED_VARIABLES)) {
        debt_pay(call); /* the host is about to learn where a __managed__ variable is */
        process_note(PROCESS_ALWAYS_REACHED);
    }
}

const struct handler host_alias_handler = {.after = after_host_alias};
const struct handler managed_symbol_handler = {.after = after_managed_symbol};
const struct handler symbol_handler = {.after = after_symbol};

static uint64_t texture_address(const struct call *call)
{
    const CUDA_RESOURCE_DESC *resource = call_pointer(call, 1);
    if (resource && resource->resType == CU_RESOURCE_TYPE_LINEAR)
        return resource->res.linear.devPtr;
    if (resource && resource->resType == CU_RESOURCE_TYPE_PITCH2D)
        return resource->res.pitch2D.devPtr;
    return 0;
}

static void track_texture(struct call *call)
{
    flush_for_address(call, texture_address(call));
}

static void after_texture(struct call *call)
{
    if (call_succeeded(call))
        address_sent(texture_address(call));
}

const struct handler texture_object_handler = {.track = track_texture, .after = after_texture};

/* Its row's POINTER goes into a descriptor, where it cannot be recognised. */
static void after_bind(struct call *call)
{
    if (call_succeeded(call))
        address_sent(call_pointed_at(call));
}

const struct handler bind_handler = {.after = after_bind};

static void track_share(struct call *call)
{
    allocations_note_shared(call_pointed_at(call));
}

/* Before the flush that its row asks for, so that no block is kept after that. */
static void decode_peer_access(struct call *call)
{
    (void)call;
    process_note(PROCESS_PEERS);
}

const struct handler share_handler = {.track = track_share};
const struct handler peer_access_handler = {.decode = decode_peer_access};

/* Of a stream or a kernel node. */
static void track_attribute(struct call *call)
{
    const CUlaunchAttributeValue *value = call_pointer(call, 2);
    if (value && call_unsigned(call, 1) == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        flush_for_address(call, (uintptr_t)value->accessPolicyWindow.base_ptr);
}

const struct handler launch_attribute_handler = {.track = track_attribute};

static void track_write_value(struct call *call)
{
    addresses_sent(&call->arguments->word[2], traits_element(call->traits), call_word(call, 1));
}

const struct handler write_value_handler = {.track = track_write_value};
