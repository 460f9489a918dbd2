#include "record/cpython.h"

#include "base/hot.h"
#include "base/utf8.h"
#include "record/cpython_lines.h"
#include "record/peek.h"
#include "record/table.h"
#include "record/unwind.h"

#include <string.h>

#define FIELD(type, object, offset) \
    (*(type const *)peek((const char *)(object) + (offset), sizeof(type)))
#define POINTER(object, offset) FIELD(char *, object, offset)

/* Offsets that every version shares. */
enum {
    OBJECT_TYPE = 8,
    TYPE_NAME = 24,
    TYPE_BASIC_SIZE = 32,
    TYPE_FLAGS = 168,
    SEQUENCE_LENGTH = 16, /* of str and of bytes */
    SEQUENCE_HASH = 24,   /* -1 until something asks for it */
    BYTES_DATA = 32,
    STRING_STATE = 32,
};

enum {
    TYPE_READY = 1 << 12,
    STRING_COMPACT = 1 << 5,
    STRING_ASCII = 1 << 6,
    OWNED_BY_INTERPRETER = 3, /* from here up, a frame runs no Python code */
    REFERENCE_TAGS = 3,
    CHECKED_FRAMES = 64,
    SAMPLE_SIZE = 32,
};

/* Byte offsets. Those that a version lacks are 0. */
struct cpython {
    uint32_t (*line)(struct line_table table, size_t offset);
    uint8_t minor;
    struct {
        uint8_t frame;
        bool indirect; /* that is a _PyCFrame, which has the frame at `current` */
        uint8_t current;
    } thread;
    struct {
        uint8_t previous, code, instruction, owner;
        uint8_t index_unit; /* if `instruction` is an index, not a pointer */
    } frame;
    struct {
        uint8_t size; /* from 3.11, the instructions follow */
        uint8_t file, name, table, first_line, first_traceable, version;
    } code;
    struct {
        uint8_t ascii, compact; /* the sizes of the two headers */
    } string;
};

/* clang-format off */
static const struct cpython versions[] = {
    {cpython_line_3_9,   9, {24, false, 0}, {24, 32, 104,  0, 1}, {176, 104, 112, 120, 40,   0,  0}, {48, 72}},
    {cpython_line_3_10, 10, {24, false, 0}, {24, 32,  96,  0, 2}, {176, 104, 112, 120, 40,   0,  0}, {48, 72}},
    {cpython_line_3_11, 11, {56, true,  8}, {48, 32,  56, 69, 0}, {184, 112, 128, 136, 72, 168,  0}, {48, 72}},
    {cpython_line_3_11, 12, {56, true,  0}, { 8,  0,  56, 70, 0}, {192, 112, 128, 136, 68, 176, 92}, {40, 56}},
    {cpython_line_3_11, 13, {72, false, 0}, { 8,  0,  56, 70, 0}, {200, 112, 128, 136, 68, 184, 92}, {40, 56}},
    {cpython_line_3_11, 14, {72, false, 0}, { 8,  0,  56, 74, 0}, {208, 112, 128, 136, 68, 192, 92}, {40, 56}},
};
/* clang-format on */

/* Other builds have two more words in every object, which puts a type's ob_size, 0, here. */
bool cpython_has_plain_objects(const void *code_type)
{
    return FIELD(size_t, code_type, TYPE_BASIC_SIZE) != 0;
}

bool cpython_is_ready(const void *code_type)
{
    return FIELD(unsigned long, code_type, TYPE_FLAGS) & TYPE_READY;
}

const struct cpython *cpython_find(unsigned minor_version, const void *code_type)
{
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++)
        if (versions[i].minor == minor_version &&
            versions[i].code.size == FIELD(size_t, code_type, TYPE_BASIC_SIZE))
            return &versions[i];
    return NULL;
}

/* NULL for a frame of the interpreter's own. */
static const char *code_of(const struct cpython *python, const char *frame)
{
    if (python->frame.owner && FIELD(uint8_t, frame, python->frame.owner) >= OWNED_BY_INTERPRETER)
        return NULL;
    return (const char *)(FIELD(uintptr_t, frame, python->frame.code) & ~(uintptr_t)REFERENCE_TAGS);
}

static bool can_read(const char *object, size_t last_offset)
{
    return object && (uintptr_t)object % sizeof(void *) == 0 &&
           unwind_can_read((uintptr_t)object) && unwind_can_read((uintptr_t)object + last_offset);
}

static bool has_type(const char *object, size_t last_offset, const char *name)
{
    if (!can_read(object, last_offset) || !can_read(POINTER(object, OBJECT_TYPE), TYPE_NAME))
        return false;
    const char *actual = POINTER(POINTER(object, OBJECT_TYPE), TYPE_NAME);
    return actual && unwind_can_read((uintptr_t)actual) && (!name || strcmp(actual, name) == 0);
}

const void *cpython_link(const struct cpython *python, const void *thread)
{
    return POINTER(thread, python->thread.frame);
}

HOT const void *cpython_follow(const struct cpython *python, const void *link)
{
    if (!python->thread.indirect)
        return link;
    return peeking || can_read(link, python->thread.current) ? POINTER(link, python->thread.current)
                                                             : NULL;
}

bool cpython_check(const struct cpython *python, const void *frame)
{
    for (size_t i = 0; frame && i < CHECKED_FRAMES; i++) {
        if (!can_read(frame, python->frame.instruction + sizeof(void *)))
            return false;
        const char *code = code_of(python, frame);
        if (code && !(has_type(code, python->code.table, "code") &&
                      has_type(POINTER(code, python->code.table), SEQUENCE_HASH, "bytes") &&
                      has_type(POINTER(code, python->code.file), STRING_STATE, NULL) &&
                      has_type(POINTER(code, python->code.name), STRING_STATE, NULL)))
            return false;
        frame = POINTER(frame, python->frame.previous);
    }
    return true;
}

struct characters {
    const char *data;
    size_t count, width;
};

static struct characters characters_of(const struct cpython *python, const char *string)
{
    uint32_t state = FIELD(uint32_t, string, STRING_STATE);
    size_t width = state >> 2 & 7;
    const char *data = !(state & STRING_COMPACT) ? POINTER(string, python->string.compact)
                       : state & STRING_ASCII    ? string + python->string.ascii
                                                 : string + python->string.compact;
    return (struct characters){data, width ? FIELD(size_t, string, SEQUENCE_LENGTH) : 0, width};
}

/* The size and both ends. */
static uint64_t sample(const char *data, size_t size)
{
    uint64_t words[SAMPLE_SIZE / sizeof(uint64_t) * 2] = {0};
    if (size > sizeof words) {
        memcpy(words, peek(data, SAMPLE_SIZE), SAMPLE_SIZE);
        memcpy((char *)words + SAMPLE_SIZE, peek(data + size - SAMPLE_SIZE, SAMPLE_SIZE),
               SAMPLE_SIZE);
    } else if (size) {
        memcpy(words, peek(data, size), size);
    }
    uint64_t hash = size;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        hash += hash_add(i * 0x9e3779b97f4a7c15U, words[i]);
    return hash;
}

static uint64_t string_key(const struct cpython *python, const char *string)
{
    if (FIELD(int64_t, string, SEQUENCE_HASH) != -1)
        return FIELD(uint64_t, string, SEQUENCE_HASH);
    struct characters text = characters_of(python, string);
    size_t size = text.count < RECORD_TEXT_MAX ? text.count * text.width : RECORD_TEXT_MAX;
    return hash_bytes(peek(text.data, size), size);
}

static __attribute__((noinline)) uint64_t content_key(const struct cpython *python,
                                                      const char *code)
{
    const char *table = POINTER(code, python->code.table);
    uint64_t key = FIELD(int64_t, table, SEQUENCE_HASH) != -1
                       ? FIELD(uint64_t, table, SEQUENCE_HASH)
                       : sample(table + BYTES_DATA, FIELD(size_t, table, SEQUENCE_LENGTH));
    key = hash_add(key, FIELD(uint32_t, code, python->code.first_line));
    key = hash_add(key, string_key(python, POINTER(code, python->code.file)));
    return hash_add(key, string_key(python, POINTER(code, python->code.name)));
}

/* New code often lands where the old was, and so do its strings. From 3.12 it has a serial number;
 * before that, only what it holds tells it apart. */
static uint64_t add_instruction(uint64_t hash, const struct cpython *python, const char *code,
                                ptrdiff_t offset)
{
    uint32_t version = python->code.version ? FIELD(uint32_t, code, python->code.version) : 0;
    return hash_add(hash_add(hash, version ? version : content_key(python, code)),
                    (uintptr_t)code + (uintptr_t)offset);
}

static ptrdiff_t offset_in(const struct cpython *python, const char *frame, const char *code)
{
    if (python->frame.index_unit)
        return (ptrdiff_t)FIELD(int, frame, python->frame.instruction) * python->frame.index_unit;
    return POINTER(frame, python->frame.instruction) - (code + python->code.size);
}

/* A frame that has not begun is left out, as it is of tracebacks. */
static bool has_begun(const struct cpython *python, const char *code, ptrdiff_t offset)
{
    return offset >= 0 && (!python->code.first_traceable ||
                           offset / 2 >= FIELD(int, code, python->code.first_traceable));
}

size_t cpython_frames(const struct cpython *python, const void *frame, struct cpython_frame *frames,
                      size_t room)
{
    size_t count = 0;
    /* Another thread's frames may have changed into a ring of those that are left out. */
    for (size_t steps = 0; frame && count < room && steps++ < 2 * room;
         frame = POINTER(frame, python->frame.previous)) {
        const char *code = code_of(python, frame);
        ptrdiff_t offset = code ? offset_in(python, frame, code) : -1;
        if (has_begun(python, code, offset))
            frames[count++] = (struct cpython_frame){code, (size_t)offset,
                                                     add_instruction(0, python, code, offset)};
    }
    return count;
}

HOT __attribute__((flatten)) uint64_t cpython_hash(const struct cpython *python, const void *frame,
                                                   size_t room)
{
    if (peeking) /* so that each field is a plain load */
        __builtin_unreachable();
    uint64_t hash = 0;
    for (size_t steps = 2 * room; frame && steps--;
         frame = POINTER(frame, python->frame.previous)) {
        const char *code = code_of(python, frame);
        if (code)
            hash = add_instruction(hash, python, code, offset_in(python, frame, code));
    }
    return hash;
}

static char *put_character(char *out, uint32_t point)
{
    /* Python keeps a path's undecodable bytes as these surrogates. */
    if (point < 0xdc80 || point > 0xdcff)
        return utf8_put(out, point);
    *out = (char)(point & 0xff);
    return out + 1;
}

static void copy_string(const struct cpython *python, const char *string, char *out)
{
    struct characters text = characters_of(python, string);
    const char *end = out + RECORD_TEXT_MAX - UTF8_MAX;
    for (size_t i = 0; i < text.count && out < end; i++)
        out = put_character(out, text.width == 1   ? FIELD(uint8_t, text.data, i)
                                 : text.width == 2 ? FIELD(uint16_t, text.data, 2 * i)
                                                   : FIELD(uint32_t, text.data, 4 * i));
    *out = '\0';
}

void cpython_file(const struct cpython *python, const void *code, char text[RECORD_TEXT_MAX])
{
    copy_string(python, POINTER(code, python->code.file), text);
}

void cpython_function(const struct cpython *python, const void *code, char text[RECORD_TEXT_MAX])
{
    copy_string(python, POINTER(code, python->code.name), text);
}

uint32_t cpython_line(const struct cpython *python, const struct cpython_frame *frame)
{
    const char *bytes = POINTER(frame->code, python->code.table);
    int first_line = FIELD(int, frame->code, python->code.first_line);
    size_t size = FIELD(size_t, bytes, SEQUENCE_LENGTH);
    if (peeking && size > PEEK_MAX)
        return 0;
    const uint8_t *start = peek(bytes + BYTES_DATA, size);
    struct line_table table = {start, start + size, first_line};
    return python->line(table, frame->offset);
}
