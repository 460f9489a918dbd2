#include "record/python_stack.h"

#include "base/hot.h"
#include "record/interpreter.h"
#include "record/peek.h"
#include "record/python_paths.h"
#include "record/store.h"
#include "record/table.h"

enum {
    DEPTH_MAX = 1024,
    INNER_FRAMES = 8, /* they say what a framework was doing */
    BORROWED_MAX = 64,
    PLACES_MAX = 16384,
    ITEMS_MAX = 131072,
    ITEM_SLOTS = 2 * ITEMS_MAX,
};

/* An instruction. One that loses its slot is looked up again. */
struct place {
    uint64_t key;
    uint32_t line; /* an item */
    bool installed;
    bool awaits; /* a thread that stands here is waiting for a worker to download an array */
};

/* A text or a line that is in the record. */
struct item {
    uint64_t hash;
    uint32_t number;
};

static struct {
    size_t depth, item_count;
    struct cpython_frame frames[DEPTH_MAX];
    struct place found[DEPTH_MAX];
    char text[RECORD_TEXT_MAX];
    struct place places[PLACES_MAX];
    struct item items[ITEM_SLOTS];
} * all;

static HOT_DATA const void *innermost; /* the calling thread's frame, at the latest reading */
static HOT_DATA bool is_borrowed; /* the frames are another thread's, and have been found already */
static HOT_DATA const struct cpython *trusted;
static HOT_DATA bool has_jax;

bool python_stack_start(void)
{
    peek_end(); /* a fork may have left it to a thread that the child lacks */
    all = table_create(sizeof *all);
    return all;
}

/* Its number is 0 if it is new. NULL if there is no room for it. */
static struct item *item_for(uint64_t hash)
{
    size_t slot = hash % ITEM_SLOTS;
    while (all->items[slot].number && all->items[slot].hash != hash)
        slot = (slot + 1) % ITEM_SLOTS;
    struct item *item = &all->items[slot];
    if (!item->number && all->item_count++ >= ITEMS_MAX)
        return NULL;
    item->hash = hash;
    return item;
}

static uint32_t add_text(const char *text)
{
    uint64_t hash = ITEM_TEXT;
    for (const char *letter = text; *letter; letter++)
        hash = hash_add(hash << 8 | hash >> 56, (unsigned char)*letter);
    struct item *item = item_for(hash);
    if (item && !item->number)
        item->number = store_add_text(text);
    return item ? item->number : 0;
}

static uint32_t add_line(const struct record_script_line *line)
{
    struct item *item =
        item_for(hash_add(hash_add(hash_add(0, line->file), line->function), line->line));
    if (item && !item->number)
        item->number = store_add_sealed(ITEM_SCRIPT_LINE, line, sizeof *line).number;
    return item ? item->number : 0;
}

static struct place place_of(const struct cpython_frame *frame)
{
    struct place *place = &all->places[frame->key % PLACES_MAX];
    if (place->key == frame->key)
        return *place;
    struct record_script_line line = {.line = cpython_line(interpreter, frame)};
    cpython_function(interpreter, frame->code, all->text);
    line.function = add_text(all->text);
    const char *dot = strrchr(all->text, '.');
    bool reads_value = strcmp(dot ? dot + 1 : all->text, "_value") == 0;
    cpython_file(interpreter, frame->code, all->text);
    line.file = add_text(all->text);
    const char *package = python_in_packages(all->text);
    has_jax |= package && strstr(package, "jax/") == package;
    *place = (struct place){frame->key, add_line(&line), python_is_installed(all->text),
                            reads_value && package && strcmp(package, "jax/_src/array.py") == 0};
    return *place;
}

static void find_places(void)
{
    for (size_t i = 0; i < all->depth; i++)
        all->found[i] = place_of(&all->frames[i]);
}

/* JAX has a worker make each download, while the thread that asked sleeps with no CUDA call.
 * Returns a hash of that thread's frames. */
static __attribute__((noinline)) uint64_t borrow_frames(void)
{
    peek_begin();
    const void *frame = interpreter_other_frame();
    uint64_t hash = 0;
    is_borrowed =
        cpython_frames(interpreter, frame, all->frames, 1) && place_of(all->frames).awaits;
    if (is_borrowed) {
        all->depth = cpython_frames(interpreter, frame, all->frames, BORROWED_MAX);
        find_places();
        for (size_t i = 0; i < all->depth; i++)
            hash = hash_add(hash, all->frames[i].key);
    }
    peek_end();
    return hash;
}

HOT uint64_t python_stack_read(bool downloads)
{
    innermost = interpreter_frame();
    if (innermost && trusted != interpreter && !cpython_check(interpreter, innermost))
        interpreter_give_up();
    if (!interpreter)
        return 0;
    is_borrowed = false;
    uint64_t hash = cpython_hash(interpreter, innermost, DEPTH_MAX);
    if (hash)
        trusted = interpreter;
    else if (downloads && has_jax)
        hash = borrow_frames();
    return hash | 1;
}

bool python_stack_is_borrowed(void)
{
    return is_borrowed;
}

/* The user's frames, and those that they called. */
static bool is_essential(size_t index)
{
    return index < INNER_FRAMES || !all->found[index].installed ||
           (index + 1 < all->depth && !all->found[index + 1].installed);
}

size_t python_stack_frames(uint64_t frames[RECORD_FRAMES_MAX])
{
    if (!is_borrowed) {
        all->depth = cpython_frames(interpreter, innermost, all->frames, DEPTH_MAX);
        find_places();
    }
    size_t essential = 0;
    for (size_t i = 0; i < all->depth; i++)
        essential += is_essential(i);
    size_t spare = essential < RECORD_FRAMES_MAX ? RECORD_FRAMES_MAX - essential : 0;
    size_t count = 0;
    for (size_t i = 0; i < all->depth && count < RECORD_FRAMES_MAX; i++) {
        if (!all->found[i].line || !(is_essential(i) || spare))
            continue;
        spare -= !is_essential(i);
        frames[count++] = frame_make(SCRIPT_MODULE, all->found[i].line);
    }
    if (!count)
        frames[count++] = frame_make(SCRIPT_MODULE, 0);
    return count;
}
