#include "hook/express.h"

#include "base/driver.h"
#include "hook/dispatch.h"
#include "hook/launch.h"
#include "record/recorder.h"
#include "record/summary.h"
#include "rewrite/advice.h"
#include "rewrite/debt.h"
#include "rewrite/state.h"
#include "rewrite/submit.h"
#include "track/in_flight.h"
#include "track/process.h"

#include <stdlib.h>
#include <string.h>

enum {
    STREAM_MEMOS = 64,
    MEMSET_MEMOS = 4,
    MEMSET_STREAM = 3
};

struct memo {
    uint64_t disturbances;
    unsigned endings;
    uint32_t context_id;
    void *target;
    uint64_t argument; /* the stream, as the program gave it */
    CUcontext context; /* that must be current; NULL if the stream has its own */
    void *last_stream; /* what the thread's becomes */
    struct stream *stream;
    bool starts_early;
    bool kernel;
};

struct memset_memo {
    struct memo memo;
    struct repeat repeat;
    enum reason reason;
    bool async;
};

/* On the heap, since a library with much thread-local storage cannot be opened with dlopen. */
static THREAD_LOCAL struct memos {
    struct memo streams[STREAM_MEMOS]; /* for launches and event calls */
    struct memset_memo memsets[MEMSET_MEMOS];
    unsigned turn;
} * memos;

/* What C++ uses for thread_local destructors. Unlike pthread keys, it is in libc before 2.34. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *argument, void *object);
extern void *__dso_handle;

static void free_memos(void *unused)
{
    (void)unused;
    free(memos);
    memos = NULL;
}

static bool have_memos(void)
{
    static THREAD_LOCAL bool tried;
    if (!tried) {
        tried = true;
        memos = calloc(1, sizeof *memos);
        if (memos)
            __cxa_thread_atexit_impl(free_memos, NULL, (void *)&__dso_handle);
    }
    return memos != NULL;
}

static struct memo *stream_memo(const void *target, uint64_t stream)
{
    uint64_t hash = (stream ^ (uintptr_t)target) * UINT64_C(0x9e3779b97f4a7c15);
    return &memos->streams[(hash >> 32) % STREAM_MEMOS];
}

static inline bool matches(const struct memo *memo, const void *target, uint64_t stream)
{
    CUcontext current = NULL;
    if (memo->target != target || memo->argument != stream || memo->endings != process.endings)
        return false;
    return !memo->context ||
           (driver.context_current(&current) == CUDA_SUCCESS && current == memo->context);
}

/* After a disturbance, which may be another thread's wait during the call. Doing this once the work
 * is submitted hides it behind the GPU's own latency. */
static void account(const struct memo *memo)
{
    struct stream *stream = memo->stream;
    struct rewrites *rewrites = stream->context->rewrites;
    if (stream_is_blocking(stream))
        route_after(rewrites->route, stream, &uses_anything, (struct route_ticket){0}, true);
    work_submitted(
        stream, (struct work){.routine = true, .kernel = memo->kernel, .reaching = memo->kernel});
    if (memo->kernel)
        mailbox_note_launch(&rewrites->mailbox);
}

static inline void start(const struct memo *memo)
{
    self.depth++;
    in_flight_set(memo->context_id, memo->kernel ? IN_FLIGHT_VISIBLE : IN_FLIGHT_WORK);
}

/* Returns false to try again. */
static inline bool finish(const struct memo *memo, CUresult result)
{
    in_flight_set(0, 0);
    self.depth--;
    if (result != CUDA_SUCCESS) {
        dispatch_note_error(memo->stream->context, result);
        return !cache_may_have_caused(result, memo->stream);
    }
    if (memo->last_stream != CU_STREAM_LEGACY)
        self.last_stream = memo->last_stream;
    return true;
}

/* With no lanes to order, all that a disturbance can ask for before a launch is the marker. */
static bool can_resume(const struct memo *memo)
{
    const struct context *context = memo->stream->context;
    if (context->rewrites->route || advice_wants_launches())
        return false;
    return !debt_is_owed() || (memo->context && debt_mark_in(context));
}

static inline CUresult launch_now(void *target, const uint64_t *word)
{
    typedef CUresult function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                              uint64_t, uint64_t, uint64_t, uint64_t);
    return ((function *)target)(word[0], word[1], word[2], word[3], word[4], word[5], word[6],
                                word[7], word[8], word[9], word[10]);
}

__attribute__((noinline)) static CUresult launch_recorded(const struct slot *slot,
                                                          const uint64_t *word, CUfunction function,
                                                          uint64_t blocks, struct stream *stream)
{
    struct facts facts;
    explicit_bzero(&facts, sizeof facts);
    facts.entry = slot->entry->name;
    facts.frame = __builtin_frame_address(0);
    facts.kind = KIND_LAUNCH;
    facts.async = true;
    facts.object = (uintptr_t)function;
    facts.blocks = blocks;
    facts_describe(&facts, stream->context, stream);
    recorder_enter(&facts);
    CUresult result = launch_now(slot->target, word);
    facts.result = (int)result;
    recorder_leave(&facts);
    return result;
}

static inline bool admits(const struct memo *memo, const void *target, uint64_t stream,
                          uint64_t disturbances)
{
    return matches(memo, target, stream) &&
           (memo->disturbances == disturbances || can_resume(memo));
}

static inline bool conclude(struct memo *memo, uint64_t disturbances, CUresult result)
{
    if (result == CUDA_SUCCESS && memo->disturbances != process.disturbances) {
        account(memo);
        memo->disturbances = disturbances;
    }
    return finish(memo, result);
}

__attribute__((always_inline)) static inline bool express_launch(const struct slot *slot,
                                                                 const uint64_t *word,
                                                                 struct launch launch,
                                                                 CUresult *result)
{
    void *target = slot->target;
    struct memo *memo = stream_memo(target, (uintptr_t)launch.stream);
    uint64_t disturbances = process.disturbances;
    if (launch.unlisted || launch.starts_early > memo->starts_early ||
        !admits(memo, target, (uintptr_t)launch.stream, disturbances))
        return false;
    start(memo);
    if (process.device_reads_host && !process.host_pointers && rewriting())
        uses_read_launch(NULL, launch.function, launch.parameters, launch.extra);
    *result = calls_recorded
                  ? launch_recorded(slot, word, launch.function, launch.blocks, memo->stream)
                  : launch_now(target, word);
    return conclude(memo, disturbances, *result);
}

/* A record of an event, or a stream's wait on one. */
static inline bool express_event(const struct slot *slot, const uint64_t *word, CUresult *result)
{
    typedef CUresult function(uint64_t, uint64_t, uint64_t);
    void *target = slot->target;
    uint64_t stream = word[slot->entry->stream];
    struct memo *memo = stream_memo(target, stream);
    uint64_t disturbances = process.disturbances;
    if (!admits(memo, target, stream, disturbances))
        return false;
    start(memo);
    *result = ((function *)target)(word[0], word[1], word[2]);
    return conclude(memo, disturbances, *result);
}

static inline bool express_memset(void *target, const struct arguments *arguments, CUresult *result)
{
    typedef CUresult function(uint64_t, uint64_t, uint64_t, uint64_t);
    const uint64_t *word = arguments->word;
    for (struct memset_memo *at = memos->memsets; at < memos->memsets + MEMSET_MEMOS; at++) {
        struct repeat *repeat = &at->repeat;
        if (word[0] < repeat->begin || word[0] >= repeat->end || !repeat->times ||
            word[2] > (repeat->end - word[0]) >> repeat->shift ||
            at->memo.disturbances != process.disturbances ||
            !matches(&at->memo, target, at->async ? word[MEMSET_STREAM] : 0))
            continue;
        if (word[0] % sizeof(uint64_t) && (uint32_t)word[1] && option(OPTION_MODE) >= MODE_OVERLAP)
            return false; /* the value may be part of an address */
        start(&at->memo);
        repeat->times--;
        *result = ((function *)target)(word[0], word[1], word[2], word[3]);
        if (*result == CUDA_SUCCESS && at->memo.disturbances != process.disturbances)
            account(&at->memo);
        summary_count_untimed(KIND_MEMSET, at->reason);
        return finish(&at->memo, *result);
    }
    return false;
}

/* Only running out of memory needs anything of us, and the call has then done nothing. */
static bool express_harmless(void *target, const struct arguments *arguments, CUresult *result)
{
    if (calls_recorded)
        return false;
    self.depth++;
    *result = (CUresult)arguments_invoke(arguments, target);
    self.depth--;
    return *result == CUDA_SUCCESS || !cache_may_have_caused(*result, NULL);
}

HOT bool express_call(const struct slot *slot, const struct arguments *arguments, CUresult *result)
{
    const uint64_t *word = arguments->word;
    switch (memos || slot->express == EXPRESS_HARMLESS ? slot->express : EXPRESS_NONE) {
    case EXPRESS_EVENT:
        return express_event(slot, word, result);
    case EXPRESS_LAUNCH:
        return express_launch(slot, word, launch_read(word), result);
    case EXPRESS_LAUNCH_EX:
        return express_launch(slot, word, launch_read_ex(word), result);
    case EXPRESS_MEMSET:
        return express_memset(slot->target, arguments, result);
    case EXPRESS_HARMLESS:
        return express_harmless(slot->target, arguments, result);
    default:
        return false;
    }
}

void express_remember(const struct call *call, uint64_t disturbances, unsigned endings)
{
    if (!have_memos())
        return;
    struct stream *stream = call->stream;
    struct memo memo = {
        .disturbances = disturbances,
        .endings = endings,
        .context_id = stream->context->id,
        .target = call->target,
        .context = stream->id ? NULL : stream->context->handle,
        .last_stream = stream_is_blocking(stream) ? self.last_stream : CU_STREAM_LEGACY,
        .stream = stream,
        .kernel = call->facts.kind == KIND_LAUNCH,
        .starts_early = call->repeat.starts_early,
    };
    if (call->facts.kind != KIND_MEMSET) {
        memo.argument = (uintptr_t)call->repeat.stream;
        *stream_memo(memo.target, memo.argument) = memo;
        return;
    }
    if (calls_detailed)
        return;
    memo.argument = call->facts.async ? call_word(call, MEMSET_STREAM) : 0;
    memos->memsets[memos->turn++ % MEMSET_MEMOS] =
        (struct memset_memo){memo, call->repeat, call->facts.reason, call->facts.async};
}
