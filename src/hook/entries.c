#include "hook/entries.h"

#include "base/hash.h"
#include "hook/handlers.h"
#include "hook/stubs.h"
#include "track/process.h"

#include <string.h>

const struct entry entries[] = {
#define ROW(text, handler, its_kind, twin, its_stream, its_effects, ...) \
    {text, handler, its_kind, twin, its_stream, its_effects},
#define ENTRY(name, handler, kind, ...) \
    ROW(#name, handle_##handler, KIND_##kind, false, __VA_ARGS__, 0, 0)
#define TWINS(name, suffix, handler, kind, ...)                         \
    ROW(#name, handle_##handler, KIND_##kind, false, __VA_ARGS__, 0, 0) \
    ROW(#name #suffix, handle_##handler, KIND_##kind, true, __VA_ARGS__, 0, 0)
#define GETTER(name) ROW(#name, NULL, KIND_OTHER, false, NO_STREAM, 0, 0)
#include "hook/entries.def"
};

enum {
    ENTRY_COUNT = sizeof entries / sizeof *entries,
    BUCKETS = 2048
};
_Static_assert(2 * ENTRY_COUNT < BUCKETS && 3 * ENTRY_COUNT < STUB_SLOTS, "room for the table");

static const struct entry unknown = {"unknown", handle_unlisted, KIND_OTHER,
                                     false,     ANY_STREAM,      ANY_EFFECT};

const size_t entry_count = ENTRY_COUNT;
struct slot slots[STUB_SLOTS];

static void *addresses[ENTRY_COUNT];
static uint16_t by_name[BUCKETS]; /* rows counted from 1, with linear probing */
static uint16_t by_address[BUCKETS];
static atomic_uint slots_used = ENTRY_COUNT;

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

static void assign(struct slot *slot, const struct entry *entry)
{
    slot->entry = entry;
    if (entry->handle == handle_launch)
        slot->express = EXPRESS_LAUNCH;
    if (entry->handle == handle_launch_ex)
        slot->express = EXPRESS_LAUNCH_EX;
    if (entry->handle == handle_event_record || entry->handle == handle_event_wait)
        slot->express = EXPRESS_EVENT;
    if (entry->handle == handle_harmless && !entry->effects)
        slot->express = EXPRESS_HARMLESS;
    if (entry->handle == handle_set8 || entry->handle == handle_set16 ||
        entry->handle == handle_set32)
        slot->express = EXPRESS_MEMSET;
}

void entries_bind(void *const *found)
{
    memcpy(addresses, found, sizeof addresses);
    /* Backwards, so that a function with two names gets the earlier and more particular row. */
    for (size_t row = ENTRY_COUNT; row > 0; row--) {
        assign(&slots[row - 1], &entries[row - 1]);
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

bool is_our_stub(const void *address)
{
    return (uintptr_t)address - (uintptr_t)hook_stubs < (uintptr_t)STUB_SLOTS * STUB_BYTES;
}

/* Takes no lock, so it is safe across fork. Two threads may spend two slots on one function. */
void *entry_wrap(const struct entry *entry, void *target)
{
    if (!target || is_our_stub(target) || (entry && !entry->handle))
        return target;
    if (!entry)
        entry = &unknown;
    size_t index = ENTRY_COUNT;
    size_t used = slots_used;
    while (index < used && index < STUB_SLOTS &&
           (slots[index].target != target || slots[index].entry != entry))
        index++;
    if (index == used && (index = slots_used++) < STUB_SLOTS) {
        assign(&slots[index], entry);
        slots[index].target = target;
    }
    if (index < STUB_SLOTS)
        return (void *)(hook_stubs + index * STUB_BYTES);
    process_bypass("too many driver functions were looked up", "");
    return target;
}
