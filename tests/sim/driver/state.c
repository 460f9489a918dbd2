/* The lock, each thread's state, and small services. */
#include "model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct sim_state model = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Every call takes our one lock, which would show ThreadSanitizer an order between all threads
 * and so hide the races of whatever calls us. The real driver promises no such order. */
#ifdef __SANITIZE_THREAD__
#define ANNOTATE(what)                          \
    do {                                        \
        void Annotate##what(const char *, int); \
        Annotate##what(__FILE__, __LINE__);     \
    } while (0)
#else
#define ANNOTATE(what) (void)0
#endif

void model_lock(void)
{
    ANNOTATE(IgnoreSyncBegin);
    ANNOTATE(IgnoreWritesBegin);
    pthread_mutex_lock(&model.lock);
}

void model_unlock(void)
{
    model.unlocks++;
    pthread_mutex_unlock(&model.lock);
    ANNOTATE(IgnoreWritesEnd);
    ANNOTATE(IgnoreSyncEnd);
}

struct sim_thread *this_thread(void)
{
    static _Thread_local struct sim_thread thread;
    if (thread.generation != model.generation)
        thread = (struct sim_thread){.generation = model.generation, .id = ++model.next_id};
    return &thread;
}

/* Knuth's MMIX generator, of which only the high bits are any good. */
uint64_t random_below(uint64_t limit)
{
    model.random = model.random * 6364136223846793005U + 1442695040888963407U;
    return (model.random >> 33) % limit;
}

uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

void fatal(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("sim: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(status);
}

static void *or_die(void *memory)
{
    if (!memory)
        fatal(EXIT_FAILURE, "out of host memory");
    return memory;
}

void *must_allocate(size_t size)
{
    return or_die(calloc(1, size ? size : 1));
}

void *must_grow(void *array, size_t count, size_t item_size)
{
    bool full = (count & (count - 1)) == 0;
    return full ? or_die(realloc(array, (count ? 2 * count : 2) * item_size)) : array;
}
