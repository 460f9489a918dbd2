#include "base/period.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    LEAST_REPEATS = 16,
    KEY_BYTES = 8,
    SPAN_BYTES = 64,
    TRIES = 8,
    SAMPLES = 8,
    SAMPLE_BYTES = 32,
    STRANDS = 8,
    STRAND_BYTES = 16 << 10,
    STEP_BYTES = 128,
    BLOCK_BYTES = STRANDS * STRAND_BYTES,
};

typedef uint32_t words __attribute__((vector_size(16)));

static words words_at(const unsigned char *bytes)
{
    words value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static bool is_zero(words value)
{
    uint64_t halves[2];
    memcpy(halves, &value, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

/* Whether `word` starts at any of the first SPAN_BYTES bytes. */
static bool span_has(const unsigned char *bytes, uint32_t word)
{
    words found = {0};
#pragma GCC unroll 4
    for (size_t at = 0; at < SPAN_BYTES; at += sizeof(words))
#pragma GCC unroll 4
        for (size_t shift = 0; shift < sizeof word; shift++)
            found |= (words)(words_at(bytes + at + shift) == word);
    return !is_zero(found);
}

/* The least distance in [from, most] at which the key comes again, or 0. glibc's memmem steps
 * through data with many zeros byte by byte, which takes as long as the upload. */
static size_t next_repeat(const unsigned char *key, size_t from, size_t most)
{
    uint32_t tail;
    size_t head = KEY_BYTES - sizeof tail;
    memcpy(&tail, key + head, sizeof tail);
    while (from <= most) {
        size_t end = from + SPAN_BYTES;
        if (end > most + 1)
            end = most + 1;
        else if (!span_has(key + head + from, tail))
            from = end;
        for (; from < end; from++)
            if (memcmp(key + from, key, KEY_BYTES) == 0)
                return from;
    }
    return 0;
}

static bool holds_throughout(const unsigned char *bytes, size_t size, size_t period)
{
    size_t sample = size / LEAST_REPEATS < SAMPLE_BYTES ? size / LEAST_REPEATS : SAMPLE_BYTES;
    for (size_t i = SAMPLES; i > 0; i--) {
        size_t at = (size - sample) / SAMPLES * i;
        if (memcmp(bytes + at, bytes + at % period, sample) != 0)
            return false;
    }
    return true;
}

static size_t matching(const unsigned char *a, const unsigned char *b, size_t size)
{
    size_t same = 0;
    while (same + STEP_BYTES <= size && memcmp(a + same, b + same, STEP_BYTES) == 0)
        same += STEP_BYTES;
    while (same < size && a[same] == b[same])
        same++;
    return same;
}

size_t period_guess(const unsigned char *bytes, size_t size, size_t most)
{
    if (most > size / LEAST_REPEATS)
        most = size / LEAST_REPEATS;
    size_t key = 0; /* where the last candidate failed: a true period must carry that place over */
    for (size_t from = 1, try = 0; try < TRIES && from <= most; try++) {
        size_t period = next_repeat(bytes + key, from, most);
        if (!period)
            return 0;
        size_t same = matching(bytes, bytes + period, 2 * most);
        if (same == 2 * most)
            return holds_throughout(bytes, size, period) ? period : 0;
        key = same + period < KEY_BYTES ? 0 : same + period - KEY_BYTES + 1;
        from = (same > period ? same : period) + 1; /* by the theorem of Fine and Wilf */
    }
    return 0;
}

/* One core's reading speed is bound by the misses that it has in flight, and the prefetcher follows
 * each page apart, so several strands are read side by side. */
static bool block_repeats(const unsigned char *block, size_t period)
{
    words difference = {0};
    for (size_t step = 0; step < STRAND_BYTES; step += STEP_BYTES) {
        for (size_t strand = 0; strand < STRANDS; strand++) {
            const unsigned char *at = block + strand * STRAND_BYTES + step;
#pragma GCC unroll 8
            for (size_t i = 0; i < STEP_BYTES; i += sizeof(words))
                difference |= words_at(at + i) ^ words_at(at + i - period);
        }
    }
    return is_zero(difference);
}

size_t period_extent(const unsigned char *bytes, size_t size, size_t period)
{
    size_t end = period;
    while (size - end >= BLOCK_BYTES && block_repeats(bytes + end, period))
        end += BLOCK_BYTES;
    if (size - end < BLOCK_BYTES && memcmp(bytes + end, bytes + end - period, size - end) == 0)
        end = size;
    return end - end % period;
}

size_t period_exact(const unsigned char *bytes, size_t size, size_t most)
{
    size_t period = period_guess(bytes, size, most);
    return period && period_extent(bytes, size, period) == size ? period : 0;
}
