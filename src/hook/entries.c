#include "hook/entries.h"

#include "base/hash.h"
#include "hook/stubs.h"

#include <string.h>

const struct handler plain_handler = {0};

const struct entry entries[] = {
#define ROW(text, twin, its_effect, its_kind, its_stream, handler, its_traits, ...) \
    {text, &handler##_handler, EFFECT_##its_effect, KIND_##its_kind, twin, its_stream, its_traits},
#define ENTRY(name, ...) ROW(#name, false, __VA_ARGS__, 0, 0)
#define TWINS(name, suffix, ...) \
    ROW(#name, false, __VA_ARGS__, 0, 0) ROW(#name #suffix, true, __VA_ARGS__, 0, 0)
#define GETTER(name) {#name, NULL, EFFECT_NONE, KIND_OTHER, false, NO_STREAM, 0},
#include "hook/entries.def"
};

enum {
    ENTRY_COUNT = sizeof entries / sizeof *entries,
    BUCKETS = 2048
};
_Static_assert(2 * ENTRY_COUNT < BUCKETS && 3 * ENTRY_COUNT < STUB_SLOTS, "room for the table");

const struct entry unknown_entry = {"unknown", &plain_handler, EFFECT_OPAQUE,          KIND_OTHER,
                                    false,     ANY_STREAM,     UNREAD | ALTERS_KERNELS};

const size_t entry_count = ENTRY_COUNT;

static void *addresses[ENTRY_COUNT];
static uint16_t by_name[BUCKETS]; /* rows counted from 1, with linear probing */
static uint16_t by_address[BUCKETS];

static uint16_t *name_bucket(const char *name)
{
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    size_t at = hash_word(hash) % BUCKETS;
    while (by_name[at] && strcmp(entries[by_name[at] - 1].name, name) != 0)
        at = (at + 1) % BUCKETS;
    return &by_name[at];
}

static uint16_t *address_bucket(const void *address)
{
    size_t at = hash_word((uintptr_t)address) % BUCKETS;
    while (by_address[at] && addresses[by_address[at] - 1] != address)
        at = (at + 1) % BUCKETS;
    return &by_address[at];
}

void entries_bind(void *const *found)
{
    memcpy(addresses, found, sizeof addresses);
    /* Backwards, so that a function with two names gets the earlier and more particular row. */
    for (size_t row = ENTRY_COUNT; row > 0; row--) {
        *name_bucket(entries[row - 1].name) = (uint16_t)row;
        if (addresses[row - 1])
            *address_bucket(addresses[row - 1]) = (uint16_t)row;
    }
}

const struct entry *entry_by_name(const char *name)
{
    uint16_t row = *name_bucket(name);
    return row ? &entries[row - 1] : NULL;
}

const struct entry *entry_by_address(const void *address)
{
    uint16_t row = *address_bucket(address);
    return row ? &entries[row - 1] : NULL;
}

void *entry_address(const struct entry *entry)
{
    return entry ? addresses[entry - entries] : NULL;
}
