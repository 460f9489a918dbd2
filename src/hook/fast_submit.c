/* The fast paths of launches and event calls. */
#include "base/hot.h"
#include "hook/launch.h"
#include "hook/memo.h"
#include "hook/slots.h"
#include "hook/start.h"
#include "order/submit.h"
#include "record/advice.h"
#include "record/gpu_times.h"
#include "record/record.h"
#include "record/recorder.h"
#include "rewrite/trials.h"

enum {
    LAUNCH_WORDS = 11
};

typedef CUresult long_function(word_t, word_t, word_t, word_t, word_t, word_t, word_t, word_t,
                               word_t, word_t, word_t);

static inline struct memo *stream_memo(unsigned slot, word_t stream)
{
    uint64_t hash = (stream + slot) * UINT64_C(0x9e3779b97f4a7c15);
    return &memos->streams[(hash >> 32) % STREAM_MEMOS];
}

/* The memo that lets a call go straight on, or NULL. */
static inline struct memo *current_memo(unsigned slot, word_t stream)
{
    struct memo *memo = memos && !self.depth ? stream_memo(slot, stream) : NULL;
    return memo && memo->generation == process.generation && memo_matches(memo, slot, stream)
               ? memo
               : NULL;
}

/* Makes the memo if need be. NULL for a stream or context that dispatch must see. */
static HOT struct memo *find_memo(unsigned slot, word_t argument)
{
    const struct entry *entry = slots[slot].entry;
    if (self.depth || !hook_active || !have_memos())
        return NULL;
    unsigned handle_generation = process.handle_generation;
    struct memo *memo = stream_memo(slot, argument);
    if (memo->handle_generation == handle_generation && memo_matches(memo, slot, argument))
        return memo;
    CUstream handle = entry_stream(entry, (CUstream)argument);
    CUcontext current = NULL;
    bool is_default = handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    if (is_default && driver.context_current(&current) != CUDA_SUCCESS)
        return NULL;
    struct stream *stream = stream_find(current ? context_find(current) : NULL, handle);
    if (!stream_is_known(stream))
        return NULL;
    *memo = memo_for(stream, slot, argument);
    memo->handle_generation = handle_generation;
    memo->kernel = entry->kind == KIND_LAUNCH;
    return memo;
}

/* Whether the work may go on with no dispatch, in this generation. Gives the thread its id. */
static HOT bool admit(struct memo *memo, uint64_t generation)
{
    const struct stream *stream = memo->stream;
    if (memo->generation == generation)
        return true;
    if (uses_are_wanted(stream) || advice_wants_launches() ||
        (calls_recorded && (stream->kind == STREAM_NON_BLOCKING || gpu_times_awaits(stream))))
        return false;
    memo->is_watched = uses_watch_host_pointers();
    in_flight_join();
    self.depth++;
    bool admitted = submit_can_repeat(stream, memo->kernel);
    self.depth--;
    return admitted;
}

static inline CUresult call_long(void *target, const word_t *word)
{
    return ((long_function *)target)(word[0], word[1], word[2], word[3], word[4], word[5], word[6],
                                     word[7], word[8], word[9], word[10]);
}

static void describe_launches(struct launch_memo *last, const struct memo *memo)
{
    *last = (struct launch_memo){memo->stream, process.generation, memo->slot,
                                 .facts = {.entry = slots[memo->slot - 1].entry->name,
                                           .kind = KIND_LAUNCH,
                                           .effect = EFFECT_SUBMITS,
                                           .async = true}};
    facts_describe(&last->facts, memo->stream->context, memo->stream);
}

HOT __attribute__((noinline)) static CUresult
launch_recorded(const struct memo *memo, const word_t *word, word_t function, uint64_t blocks)
{
    struct launch_memo *last = &memos->launch;
    if (last->stream != memo->stream || last->generation != process.generation ||
        last->slot != memo->slot)
        describe_launches(last, memo);
    struct facts *facts = &last->facts;
    facts->frame = __builtin_frame_address(0);
    facts->object = function;
    facts->blocks = blocks;
    facts->capturing = process.captures != 0;
    facts->result = 0;
    recorder_enter(facts);
    facts->result = (int)call_long(memo->target, word);
    recorder_leave(facts);
    return (CUresult)facts->result;
}

static inline CUresult launch_now(const struct memo *memo, const word_t *word,
                                  const struct launch *launch)
{
    return calls_recorded
               ? launch_recorded(memo, word, (uintptr_t)launch->function, launch_blocks(launch))
               : call_long(memo->target, word);
}

static bool may_start_early(struct memo *memo)
{
    if (!memo->starts_early && process_has(PROCESS_DEPENDENT_LAUNCHES))
        memo->starts_early = !work_pending(memo->stream->context, NULL).ours_unfinished;
    return memo->starts_early;
}

/* A launch that has no current memo, or has to be looked at. */
HOT __attribute__((noinline)) static CUresult launch_slowly(unsigned number, const word_t *word)
{
    const struct slot *slot = &slots[number];
    struct launch launch =
        slot->entry->stream == CONFIG_STREAM ? launch_read_ex(word) : launch_read(word);
    uint64_t generation = process.generation;
    struct memo *memo =
        launch.opaque || !trials_direct ? NULL : find_memo(number, (uintptr_t)launch.stream);
    if (!memo || (launch.starts_early && !may_start_early(memo)) || !admit(memo, generation) ||
        !trials_count_off())
        return give_up(number, word, LAUNCH_WORDS);
    memo_start(memo);
    if (uses_watch_host_pointers())
        uses_read_launch(NULL, launch.function, launch.parameters, launch.extra);
    CUresult result = launch_now(memo, word, &launch);
    return memo_finish(memo, generation, result) ? result : give_up(number, word, LAUNCH_WORDS);
}

HOT CUresult fast_launch(word_t function, word_t x, word_t y, word_t z, word_t width, word_t height,
                         word_t depth, word_t shared, word_t stream, word_t parameters,
                         word_t extra, float slot)
{
    const word_t word[] = {function, x,      y,      z,          width, height,
                           depth,    shared, stream, parameters, extra};
    struct memo *memo = current_memo(slot_number(slot), stream);
    if (!memo || memo->is_watched || !trials_count_off())
        return launch_slowly(slot_number(slot), word);
    memo_start(memo);
    struct launch launch = launch_read(word);
    CUresult result = launch_now(memo, word, &launch);
    return memo_finish(memo, memo->generation, result)
               ? result
               : give_up(slot_number(slot), word, LAUNCH_WORDS);
}

HOT CUresult fast_launch_ex(word_t config, word_t function, word_t parameters, word_t extra,
                            float slot)
{
    const word_t word[LAUNCH_WORDS] = {config, function, parameters, extra};
    struct launch launch = launch_read_ex(word);
    struct memo *memo = current_memo(slot_number(slot), (uintptr_t)launch.stream);
    if (!memo || memo->is_watched || launch.opaque || launch.starts_early > memo->starts_early ||
        !trials_count_off())
        return launch_slowly(slot_number(slot), word);
    memo_start(memo);
    CUresult result = launch_now(memo, word, &launch);
    return memo_finish(memo, memo->generation, result)
               ? result
               : give_up(slot_number(slot), word, LAUNCH_WORDS);
}

static inline CUresult submit_event(unsigned slot, const word_t word[3], word_t stream)
{
    uint64_t generation = process.generation;
    struct memo *memo = current_memo(slot, stream);
    if (!memo && (!(memo = find_memo(slot, stream)) || !admit(memo, generation)))
        return give_up(slot, word, 3);
    memo_start(memo);
    CUresult result = ((short_function *)memo->target)(word[0], word[1], word[2], 0);
    return memo_finish(memo, generation, result) ? result : give_up(slot, word, 3);
}

HOT CUresult fast_event_record(word_t event, word_t stream, word_t flags, float slot)
{
    return submit_event(slot_number(slot), (const word_t[]){event, stream, flags}, stream);
}

HOT CUresult fast_event_wait(word_t stream, word_t event, word_t flags, float slot)
{
    const word_t word[] = {stream, event, flags};
    return context_count() > 1 ? give_up(slot_number(slot), word, 3)
                               : submit_event(slot_number(slot), word, stream);
}
