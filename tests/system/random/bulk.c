#include "system/random/bulk.h"

#include "harness/cuda/checked_calls.h"

#include <stdlib.h>
#include <string.h>

struct bulk *bulk_create(bool is_zero)
{
    struct bulk *bulk = calloc(1, sizeof *bulk);
    EXPECT(bulk);
    if (is_zero)
        memset(bulk->known, 0xff, sizeof bulk->known);
    return bulk;
}

static size_t inside(size_t offset, size_t count)
{
    return offset + count > BULK_BYTES ? BULK_BYTES - offset : count;
}

void bulk_write(struct bulk *bulk, size_t offset, const unsigned char *bytes, size_t count)
{
    memcpy(bulk->bytes + offset, bytes, inside(offset, count));
    memset(bulk->known + offset, 0xff, inside(offset, count));
}

void bulk_check(const struct bulk *bulk, size_t offset, const unsigned char *found, size_t count)
{
    count = inside(offset, count);
    if (memcmp(found, bulk->bytes + offset, count) == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        if (!((found[i] ^ bulk->bytes[offset + i]) & bulk->known[offset + i]))
            continue;
        fprintf(stderr, "%zu bytes before the words: ", BULK_BYTES - offset - i);
        EXPECT_EQ(found[i], bulk->bytes[offset + i]);
    }
}
