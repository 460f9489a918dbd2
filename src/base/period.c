#include "base/period.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    LEAST_REPEATS = 16,
    KEY_BYTES = 8,
    TRIES = 8,
    SAMPLES = 8,
    SAMPLE_BYTES = 32,
    STRANDS = 8,
    STRAND_BYTES = 16 << 10,
    STEP_BYTES = 128,
    BLOCK_BYTES = STRANDS * STRAND_BYTES,
};

typedef uint64_t words __attribute__((vector_size(16)));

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
        const unsigned char *match =
            memmem(bytes + key + from, most - from + KEY_BYTES, bytes + key, KEY_BYTES);
        if (!match)
            return 0;
        size_t period = (size_t)(match - bytes) - key;
        size_t same = matching(bytes, bytes + period, 2 * most);
        if (same == 2 * most)
            return holds_throughout(bytes, size, period) ? period : 0;
        key = same + period < KEY_BYTES ? 0 : same + period - KEY_BYTES + 1;
        from = (same > period ? same : period) + 1; /* by the theorem of Fine and Wilf */
    }
    return 0;
}

static words words_at(const unsigned char *bytes)
{
    words value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/* One core's reading speed is bound by the misses that it has in flight, and the prefetcher follows
 * each page apart, so several strands are read side by side. */
static bool block_repeats(const unsigned char *block, size_t period)
{
    words difference = {0, 0};
    for (size_t step = 0; step < STRAND_BYTES; step += STEP_BYTES) {
        for (size_t strand = 0; strand < STRANDS; strand++) {
            const unsigned char *at = block + strand * STRAND_BYTES + step;
#pragma GCC unroll 8
            for (size_t i = 0; i < STEP_BYTES; i += sizeof(words))
                difference |= words_at(at + i) ^ words_at(at + i - period);
        }
    }
    return (difference[0] | difference[1]) == 0;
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
