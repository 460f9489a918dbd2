#include "common/pool.h"

#include "base/log.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct pool_block {
    struct pool_block *next;
    void (*release)(void *);
    max_align_t data[];
} * blocks;

void *pool_zeroed(size_t count, size_t size)
{
    bool fits = !size || count < (SIZE_MAX / 2) / size;
    struct pool_block *block = fits ? calloc(1, sizeof *block + count * size) : NULL;
    if (!block) {
        log_line("out of memory");
        exit(EXIT_FAILURE);
    }
    block->next = blocks;
    blocks = block;
    return block->data;
}

void *pool_copy(const void *data, size_t size)
{
    return memcpy(pool_zeroed(size + 1, 1), data, size);
}

char *pool_vformat(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *text = pool_zeroed(size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *pool_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vformat(format, arguments);
    va_end(arguments);
    return text;
}

static bool is_printable(uint32_t point)
{
    static const uint32_t banned[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     /* controls */
        {0x2028, 0x202e}, {0x2066, 0x2069}, /* line breaks and changes of direction */
        {0xd800, 0xdfff}, {0x110000, UINT32_MAX},
    };
    for (size_t i = 0; i < sizeof banned / sizeof *banned; i++)
        if (point >= banned[i][0] && point <= banned[i][1])
            return false;
    return true;
}

/* The length of the character that the text starts with, or 0 if it must be replaced. */
static size_t printable_length(const unsigned char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*text < 0x80)
        return is_printable(*text);
    size_t length = (size_t)__builtin_clz(~((uint32_t)*text << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t point = *text & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    return point >= smallest[length] && is_printable(point) ? length : 0;
}

char *pool_printable(const char *text)
{
    char *copy = pool_copy(text, strlen(text));
    for (char *at = copy; *at;) {
        size_t length = printable_length((unsigned char *)at);
        if (length)
            at += length;
        else
            *at++ = '?';
    }
    return copy;
}

void pool_defer(void (*release)(void *), void *object)
{
    pool_copy(&object, sizeof object);
    blocks->release = release;
}

const void *pool_mark(void)
{
    return blocks;
}

void pool_release(void)
{
    pool_release_to(NULL);
}

void pool_release_to(const void *mark)
{
    while (blocks != mark) {
        struct pool_block *block = blocks;
        blocks = block->next;
        if (block->release) {
            void *object;
            memcpy(&object, block->data, sizeof object);
            block->release(object);
        }
        free(block);
    }
}

void *pool_grow(void *items, size_t count, size_t size)
{
    if (!items)
        return pool_zeroed(1, size);
    if (count & (count - 1))
        return items;
    return memcpy(pool_zeroed(2 * count + 1, size), items, count * size);
}

void pool_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, compare);
}
