/* The allocation table: the program's allocations and symbols, by address. */
#ifndef ASYNCFILL_TRACK_ALLOCATIONS_H
#define ASYNCFILL_TRACK_ALLOCATIONS_H

#include "track/context.h"

/* The driver takes device memory in pages. Allocations of up to half of one share them. */
enum {
    DEVICE_PAGE = 2 << 20,
    DEVICE_ALIGNMENT = 512
};

struct bounds {
    uint64_t least, most;
};

struct region {
    enum memory_kind kind;
    uint64_t begin, end;
    struct context *context;
    uint64_t slack;   /* bytes by which it was rounded up, which the program must not learn of */
    unsigned variety; /* of a block that may be kept: which calls could have made it. Otherwise 0 */
    unsigned unloads; /* of a symbol: how many modules had been unloaded when it was added */
    unsigned forks;   /* how often the process had forked when the program got it */
    bool kept;        /* freed by the program, but not by us */
    bool padded;      /* the driver's allocation is one byte longer still */
    bool escaped;     /* its address was in a copy or a texture */
    bool unreadable;  /* write-combined, and so very slow for the host to read */
    bool shared;      /* with another process or a network card */
    bool identified;  /* the program has been told its buffer ID */
};

/* Replaces whatever it overlaps. If there is no memory for the record, rewriting stops. */
void allocations_add(const struct region *region);

/* Removes the allocation that starts at `begin`; if there is one, returns true and its record. */
bool allocations_remove(uint64_t begin, struct region *removed);

/* The program has freed the block, and we have not. False if it was not live. */
bool allocations_keep(uint64_t begin);

/* The kept block is the program's again, with this size. */
void allocations_reuse(uint64_t begin, uint64_t bytes);

/* For the allocation that holds `address`, if any. */
void allocations_note_shared(uint64_t address);
void allocations_note_identified(uint64_t address);

/* Whether another allocation lies in one of the driver's pages with this one. */
bool allocations_share_page(const struct region *region);

/* The allocation that holds `address`, kept ones included; one holds its slack and pad. */
bool allocations_find(uint64_t address, struct region *region);

/* The live allocations that an address counts for: one that holds it and one that ends at it. */
size_t allocations_reached(uint64_t address, struct region found[2]);

/* From now on any kernel may reach those. Returns whether the address counts for any block. */
bool allocations_escape(uint64_t address);

/* A copy that was just submitted in the context writes these bytes of pinned memory. */
void allocations_note_device_write(const struct context *context, uint64_t address, uint64_t bytes);

/* Whether any such copy to these bytes may be unfinished. */
bool allocations_device_may_write(const struct context *context, uint64_t address, uint64_t bytes);

/* What kind of memory this is, asking the driver where the table cannot say. */
struct region allocations_classify(uint64_t address);

/* The same, for an address that the program says is in host memory. */
struct region allocations_classify_host(uint64_t address);

/* Symbols' records outlive their modules, since an unload does not name its symbols. From now on
 * each is checked with the driver until it is added again. */
void allocations_note_unload(void);

/* In the parent. */
void allocations_note_fork(void);

/* Whether the process has forked since the program got this allocation. */
bool allocations_forked_with(const struct region *region);

/* The driver's own answer. */
struct region allocations_ask_driver(uint64_t address);

/* No address in the table has ever been outside these. */
struct bounds allocations_bounds(void);

/* The same for device memory alone. */
struct bounds allocations_device_bounds(void);

/* Whether an allocation lies within the range, at least in part. */
bool allocations_overlap(struct bounds range);

unsigned allocations_kept(void);            /* blocks that the program has freed and we have not */
unsigned allocations_visible(void);         /* live pinned, registered and managed allocations */
unsigned allocations_escaped_visible(void); /* those of them that any kernel may reach */
uint64_t allocations_escapes(void);         /* how many have ever escaped */
unsigned allocations_escaped(void);         /* live escaped allocations */

/* Device memory that padding may be wasting, and the most that it can waste on one allocation. */
uint64_t allocations_padding(void);

/* Whether the address is in the span of all that have ever been padded. */
bool allocations_near_padding(uint64_t address);
uint64_t padding_cost(uint64_t bytes);

/* For context_retire, with the lock held. */
void allocations_forget(const struct context *context);

static inline bool region_is_visible(const struct region *region)
{
    return memory_is_visible(region->kind);
}

static inline bool region_is_host(const struct region *region)
{
    return memory_is_host(region->kind);
}

static inline bool region_is_plain(const struct region *region)
{
    return memory_is_plain(region->kind);
}

/* Where the driver takes it to end. */
static inline uint64_t region_true_end(const struct region *region)
{
    return region->end + region->slack + region->padded;
}

static inline bool region_holds(const struct region *region, uint64_t address, uint64_t bytes)
{
    return address >= region->begin && address <= region->end && bytes <= region->end - address;
}

#endif
