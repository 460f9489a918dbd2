/* The program's allocations and symbols, by address. */
#ifndef ASYNCFILL_TRACK_BOOKS_H
#define ASYNCFILL_TRACK_BOOKS_H

#include "track/context.h"

/* What cuMemAllocPitch was asked for, or with no rows, cuMemAlloc. */
struct request {
    uint64_t width;
    uint32_t rows, element;
};

struct bounds {
    uint64_t least, most;
};

struct place {
    enum memory_kind kind;
    uint64_t begin, end;
    const struct context *context;
    struct request request; /* of width 0 if it cannot be kept */
    unsigned unloads;       /* of a symbol: how many modules had been unloaded when it was booked */
    bool kept;              /* freed by the program, but not by us */
    bool padded;            /* the driver's allocation is one byte longer */
    bool escaped;           /* its address was in a copy or a texture */
    bool unreadable;        /* write-combined, and so very slow for the host to read */
};

/* Replaces whatever it overlaps. If there is no memory for the record, rewriting stops. */
void books_add(const struct place *place);

/* Removes the allocation that starts at `begin`; if there is one, returns true and its record. */
bool books_remove(uint64_t begin, struct place *removed);

/* For the cache, with the lock held. */
void books_set_kept(uint64_t begin, bool kept);

/* The allocation that holds `address`, kept ones included; a padded one holds its pad. */
bool books_find(uint64_t address, struct place *place);

/* The live allocations that an address counts for: one that holds it and one that ends at it. */
size_t books_reached(uint64_t address, struct place found[2]);

/* From now on any kernel may reach those. Returns whether the address counts for any block. */
bool books_escape(uint64_t address);

/* A copy that was just submitted in the context writes these bytes of pinned memory. */
void books_note_device_write(const struct context *context, uint64_t address, uint64_t bytes);

/* Whether any such copy to these bytes may be unfinished. */
bool books_device_may_write(const struct context *context, uint64_t address, uint64_t bytes);

/* What kind of memory this is, asking the driver where the books cannot say. */
struct place books_classify(uint64_t address);

/* The same, for an address that the program says is in host memory. */
struct place books_classify_host(uint64_t address);

/* Symbols' records outlive their modules, since an unload does not name its symbols. From now on
 * each is checked with the driver until it is booked again. */
void books_note_unload(void);

/* The driver's own answer. */
struct place books_ask_driver(uint64_t address);

/* No booked address has ever been outside these. */
struct bounds books_bounds(void);

/* The same for device memory alone. */
struct bounds books_device_bounds(void);

/* Whether an allocation lies within the range, at least in part. */
bool books_overlap(struct bounds range);

unsigned books_visible(void);         /* live pinned, registered and managed allocations */
unsigned books_escaped_visible(void); /* those of them that any kernel may reach */
uint64_t books_escapes(void);         /* how many have ever escaped */
unsigned books_escaped(void);         /* live escaped allocations */

/* Device memory that padding may be wasting, and the most that it can waste on one allocation. */
uint64_t books_padding(void);
uint64_t padding_cost(uint64_t bytes);

/* For context_retire, with the lock held. */
void books_forget(const struct context *context);

static inline bool place_is_visible(const struct place *place)
{
    return place->kind == MEMORY_PINNED || place->kind == MEMORY_MANAGED;
}

static inline bool place_is_host(const struct place *place)
{
    return place->kind == MEMORY_PAGEABLE || place->kind == MEMORY_PINNED;
}

static inline bool place_is_plain(const struct place *place)
{
    return place->kind == MEMORY_DEVICE || place->kind == MEMORY_SYMBOL;
}

static inline bool place_holds(const struct place *place, uint64_t address, uint64_t bytes)
{
    return address >= place->begin && address <= place->end && bytes <= place->end - address;
}

#endif
