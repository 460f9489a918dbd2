/* Calls that make memory, end it, or give kernels a way to it. */
#include "base/rules.h"
#include "hook/handlers.h"
#include "rewrite/cache.h"
#include "rewrite/debt.h"
#include "rewrite/rewrite.h"
#include "rewrite/submit.h"
#include "track/addresses.h"
#include "track/process.h"

static void book(struct call *call, struct place place, uint64_t address, uint64_t bytes)
{
    call->facts.dst = place.begin = address;
    call->facts.bytes = bytes;
    call->facts.dst_memory = place.kind;
    place.end = address + bytes;
    place.context = call->context;
    if (address && bytes)
        books_add(&place);
}

static uint64_t result_word(const struct call *call, int index)
{
    const uint64_t *word = call_pointer(call, index);
    return word ? *word : 0;
}

CUresult handle_allocate(struct call *call)
{
    return rewrite_allocate(call);
}

CUresult handle_free(struct call *call)
{
    return rewrite_free(call);
}

/* It takes memory from cuMemAlloc too. */
CUresult handle_free_async(struct call *call)
{
    return allocation_release(call, submit_unlisted);
}

CUresult handle_allocate_pitch(struct call *call)
{
    return rewrite_allocate_pitch(call);
}

static CUresult allocate_visible(struct call *call, struct place place)
{
    CUresult result = handle_pays(call);
    if (result == CUDA_SUCCESS)
        book(call, place, result_word(call, 0), call_word(call, 1));
    return result;
}

CUresult handle_allocate_managed(struct call *call)
{
    return allocate_visible(call, (struct place){.kind = MEMORY_MANAGED});
}

CUresult handle_allocate_host(struct call *call)
{
    return allocate_visible(call, (struct place){.kind = MEMORY_PINNED});
}

CUresult handle_allocate_host_flags(struct call *call)
{
    bool combined = call_unsigned(call, 2) & CU_MEMHOSTALLOC_WRITECOMBINED;
    return allocate_visible(call, (struct place){.kind = MEMORY_PINNED, .unreadable = combined});
}

CUresult handle_register_host(struct call *call)
{
    bool is_device = call_unsigned(call, 2) & CU_MEMHOSTREGISTER_IOMEMORY;
    if (is_device)
        process.shared = true;
    CUresult result = handle_pays(call);
    if (result != CUDA_SUCCESS)
        return result;
    book(call, (struct place){.kind = MEMORY_PINNED, .unreadable = is_device}, call_word(call, 0),
         call_word(call, 1));
    if (host_address_may_be_sent(call_word(call, 0)) && rule(ROUTE_UNKNOWN_ADDRESS))
        books_escape(call_word(call, 0));
    return result;
}

CUresult handle_free_host(struct call *call)
{
    call->facts.dst = call_word(call, 0);
    call->facts.dst_memory = MEMORY_PINNED;
    return allocation_release(call, call_forward);
}

/* Where the device knows host memory by another address, the books cannot tell who reaches it. */
CUresult handle_host_alias(struct call *call)
{
    CUresult result = call_forward(call);
    if (result == CUDA_SUCCESS && result_word(call, 0) != call_word(call, 1))
        process.always_reached = true;
    return result;
}

CUresult handle_managed_symbol(struct call *call)
{
    if (!process.always_reached && rule(MANAGED_VARIABLES)) {
        CUresult result = handle_pays(call);
        if (result == CUDA_SUCCESS)
            process.always_reached = true;
        return result;
    }
    return call_forward(call);
}

CUresult handle_symbol(struct call *call)
{
    CUresult result = call_forward(call);
    uint64_t address = result == CUDA_SUCCESS ? result_word(call, 0) : 0;
    if (!address)
        return result;
    struct place place = books_classify(address);
    if (place.kind == MEMORY_OTHER && place.end > place.begin && call->context) {
        place.kind = MEMORY_SYMBOL;
        place.context = call->context;
        books_add(&place);
    } else if (place.kind != MEMORY_SYMBOL && rule(MANAGED_VARIABLES)) {
        debt_pay(call); /* the host is about to learn where a __managed__ variable is */
        process.always_reached = true;
    }
    return result;
}

static uint64_t texture_address(const CUDA_RESOURCE_DESC *resource)
{
    if (resource && resource->resType == CU_RESOURCE_TYPE_LINEAR)
        return resource->res.linear.devPtr;
    if (resource && resource->resType == CU_RESOURCE_TYPE_PITCH2D)
        return resource->res.pitch2D.devPtr;
    return 0;
}

CUresult handle_texture_object(struct call *call)
{
    uint64_t address = texture_address(call_pointer(call, 1));
    cache_release_for(call, address);
    CUresult result = handle_pays(call);
    if (result == CUDA_SUCCESS)
        address_sent(address);
    return result;
}

/* The address goes into a descriptor, where it cannot be recognised. */
static CUresult bind(struct call *call, int index)
{
    cache_release_for(call, call_word(call, index));
    CUresult result = call_forward(call);
    if (result == CUDA_SUCCESS)
        address_sent(call_word(call, index));
    return result;
}

CUresult handle_texture_reference(struct call *call)
{
    return bind(call, 2);
}

CUresult handle_tensor_map(struct call *call)
{
    return bind(call, 3);
}

CUresult handle_tensor_map_address(struct call *call)
{
    return bind(call, 1);
}

/* Of a stream or a kernel node. */
CUresult handle_launch_attribute(struct call *call)
{
    const CUlaunchAttributeValue *value = call_pointer(call, 2);
    if (value && call_unsigned(call, 1) == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW)
        cache_release_for(call, (uintptr_t)value->accessPolicyWindow.base_ptr);
    return handle_pays(call);
}
