#include "rewrite/zeroing.h"

#include "base/clock.h"
#include "base/driver.h"
#include "base/rules.h"
#include "order/wait.h"
#include "rewrite/write.h"

/* So that no later kernel keeps a zeroing waiting for longer than its blocks take. The driver
 * clamps this to the device's range. */
enum {
    FIRST_PRIORITY = -100
};

static CUstream stream_of(struct zeroing *zeroing)
{
    CUstream made = NULL;
    CUstream first = NULL;
    /* If two threads make one each, the second is never used, and ends with its context. */
    if (!zeroing->stream &&
        !driver.stream_create_with_priority(&made, CU_STREAM_NON_BLOCKING, FIRST_PRIORITY))
        atomic_compare_exchange_strong(&zeroing->stream, &first, made);
    return zeroing->stream;
}

/* The program's next kernel starts only once every block ahead of it has. The driver's memset has
 * thousands, while one for each multiprocessor start at once and still keep the memory busy. */
void zeroing_start(struct zeroing *zeroing, CUdevice device)
{
    int multiprocessors = 0;
    driver.device_attribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    zeroing->blocks = multiprocessors > 0 ? (size_t)multiprocessors : 1;
}

/* By the driver's memset, without a `module`. */
static bool begin(struct zeroing *zeroing, struct block *block, const struct fill_module *module)
{
    CUstream stream = stream_of(zeroing);
    size_t bytes = rule(KEPT_ZEROED) ? block->capacity : 1;
    if (!stream ||
        (module ? fill_zero_in_blocks(module, block->address, bytes, zeroing->blocks, stream)
                : driver.set8(block->address, 0, bytes, stream)))
        return false;
    block->zeroing = ++zeroing->begun;
    return true;
}

bool zeroing_begin(struct zeroing *zeroing, struct block *block)
{
    return begin(zeroing, block, NULL);
}

static bool have_event(CUevent *event)
{
    if (!*event && driver.event_create(event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        *event = NULL;
    return *event != NULL;
}

/* The free was a barrier, so the legacy stream may be made to wait here, and nowhere later. */
bool zeroing_begin_on_debt(struct zeroing *zeroing, struct context *context, struct block *block,
                           const struct pending_work *pending, uint64_t *owed)
{
    const struct fill_module *module =
        engine_may_launch(context, pending) ? engine_module(context) : NULL;
    CUstream stream = stream_of(zeroing);
    if (!stream || !have_event(&zeroing->last_use) || !have_event(&zeroing->recorded))
        return false;
    struct route_ticket ticket = write_on_debt_before(context);
    *owed = zeroing->recorded_after;
    bool is_ordered = !driver.event_record(zeroing->last_use, CU_STREAM_LEGACY) &&
                      (!*owed || !driver.stream_wait(CU_STREAM_LEGACY, zeroing->recorded, 0));
    route_after(context->route, &context->legacy, NULL, ticket, false);
    work_submitted(&context->legacy, (struct work){0});
    if (!is_ordered || driver.stream_wait(stream, zeroing->last_use, 0) ||
        !begin(zeroing, block, module) || driver.event_record(zeroing->recorded, stream))
        return false;
    zeroing->recorded_after = block->zeroing;
    return true;
}

void zeroing_note_ended(struct zeroing *zeroing, uint64_t number)
{
    uint64_t known = zeroing->ended;
    while (known < number && !atomic_compare_exchange_weak(&zeroing->ended, &known, number))
        continue;
}

void zeroing_poll(struct zeroing *zeroing, uint64_t patience_ns)
{
    uint64_t start = clock_ns();
    uint64_t begun = zeroing->begun;
    for (unsigned round = 0; zeroing->ended < begun; round++) {
        CUresult result = relaxed_query(zeroing->stream);
        if (result == CUDA_SUCCESS)
            zeroing_note_ended(zeroing, begun);
        if (result != CUDA_ERROR_NOT_READY || clock_ns() - start >= patience_ns)
            return;
        spin_back_off(round);
    }
}
