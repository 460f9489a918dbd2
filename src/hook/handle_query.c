/* Questions about memory. Kept blocks and padding must not show in the answers. */
#include "base/rules.h"
#include "hook/handlers.h"
#include "rewrite/state.h"
#include "track/process.h"

/* Never mapped, so the driver answers for it as it would for a freed block. */
enum {
    NOWHERE = 0x1000
};

/* Makes the call about the address in its last argument as if no block were kept. */
static CUresult ask(struct call *call, int index, struct place *place)
{
    uint64_t address = call_word(call, index);
    *place = (struct place){0};
    if (books_find(address, place) && rule(KEPT_BOOKS) && (place->kept || address == place->end))
        call->arguments->word[index] = NOWHERE;
    CUresult result = call_forward(call);
    call->arguments->word[index] = address;
    return result;
}

static void hide_padding(size_t *size, const struct place *place)
{
    if (size && place->padded && *size == place->end - place->begin + 1)
        --*size;
}

static void note_question(CUpointer_attribute attribute)
{
    if (attribute == CU_POINTER_ATTRIBUTE_BUFFER_ID)
        process.tells_apart = true;
    if (attribute == CU_POINTER_ATTRIBUTE_P2P_TOKENS)
        process.shared = true;
}

static void correct(CUpointer_attribute attribute, void *answer, const struct place *place,
                    uint64_t address)
{
    note_question(attribute);
    if (attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        hide_padding(answer, place);
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && place->kept && answer &&
        *(uint64_t *)answer == NOWHERE)
        *(uint64_t *)answer = address;
}

CUresult handle_pointer_attribute(struct call *call)
{
    struct place place;
    CUresult result = ask(call, 2, &place);
    if (result == CUDA_SUCCESS)
        correct(call_unsigned(call, 1), call_pointer(call, 0), &place, call_word(call, 2));
    return result;
}

CUresult handle_pointer_attributes(struct call *call)
{
    const CUpointer_attribute *attributes = call_pointer(call, 1);
    void **answers = call_pointer(call, 2);
    struct place place;
    CUresult result = ask(call, 3, &place);
    for (unsigned i = 0; result == CUDA_SUCCESS && i < call_unsigned(call, 0); i++)
        correct(attributes[i], answers[i], &place, call_word(call, 3));
    return result;
}

CUresult handle_address_range(struct call *call)
{
    struct place place;
    CUresult result = ask(call, 2, &place);
    if (result == CUDA_SUCCESS)
        hide_padding(call_pointer(call, 1), &place);
    return result;
}

/* Small blocks share the driver's pages, so only it can say what freeing them gives back. */
CUresult handle_memory_info(struct call *call)
{
    process.budgets = true;
    if (rule(KEPT_COUNTED))
        cache_release(call);
    return call_forward(call);
}
