/* Questions about memory. */
#include "base/rules.h"
#include "hook/entries.h"
#include "order/flush.h"
#include "track/process.h"

static void decode_one(struct call *call, CUpointer_attribute attribute, void *answer)
{
    struct pointer_query *query = &call->query;
    call->operation = OPERATION_POINTER_QUERY;
    *query = (struct pointer_query){2, 1, &query->attribute, &query->answer, attribute, answer};
}

static void decode_attribute(struct call *call)
{
    decode_one(call, call_unsigned(call, 1), call_pointer(call, 0));
}

static void decode_range(struct call *call)
{
    decode_one(call, CU_POINTER_ATTRIBUTE_RANGE_SIZE, call_pointer(call, 1));
}

static void decode_attributes(struct call *call)
{
    call->operation = OPERATION_POINTER_QUERY;
    call->query = (struct pointer_query){.address_at = 3,
                                         .count = call_unsigned(call, 0),
                                         .attributes = call_pointer(call, 1),
                                         .answers = call_pointer(call, 2)};
}

static void after_attributes(struct call *call)
{
    uint64_t address = call_word(call, call->query.address_at);
    for (unsigned i = 0; call_succeeded(call) && i < call->query.count; i++) {
        if (call->query.attributes[i] == CU_POINTER_ATTRIBUTE_BUFFER_ID)
            allocations_note_identified(address);
        if (call->query.attributes[i] == CU_POINTER_ATTRIBUTE_P2P_TOKENS) {
            process_note(PROCESS_SHARED);
            allocations_note_shared(address);
        }
    }
}

const struct handler pointer_attribute_handler = {
    .decode = decode_attribute, .after = after_attributes, .needs = NEEDED_NEAR_PADDING};
const struct handler pointer_attributes_handler = {
    .decode = decode_attributes, .after = after_attributes, .needs = NEEDED_NEAR_PADDING};
const struct handler address_range_handler = {.decode = decode_range, .needs = NEEDED_NEAR_PADDING};

/* Small blocks share the driver's pages, so only it can say what freeing them gives back. */
static void track_memory_info(struct call *call)
{
    process_note(PROCESS_FREE_MEMORY_ASKED);
    if (rule(KEPT_COUNTED))
        flush(call, FLUSH_HELD);
}

const struct handler memory_info_handler = {.track = track_memory_info};
