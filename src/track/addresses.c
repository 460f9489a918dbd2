#include "track/addresses.h"

#include "base/hot.h"
#include "base/options.h"
#include "base/rules.h"
#include "track/process.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

typedef unsigned char u8x16 __attribute__((vector_size(16)));
typedef signed char i8x16 __attribute__((vector_size(16)));
typedef uint32_t u32x4 __attribute__((vector_size(16)));
typedef int32_t i32x4 __attribute__((vector_size(16)));

enum {
    ALLOWANCE_MAX = 32768,
    ALLOWANCE_PER_CALL = 4,
    SAMPLES = 64,
    TOP_BYTE = 5 /* the highest that an address uses */
};

/* Below overlap, the first copies are read to tell whether that mode would gain. */
static atomic_int samples_left = SAMPLES;
static atomic_bool any_sent, host_address_sent;
static atomic_int allowance = ALLOWANCE_MAX;

/* The driver tells nobody where the device heap is. It takes the addresses for it as it does for
 * allocations, and so near them, or else from a range that it reserves at 8 GiB. Pairs of small
 * integers look like the start of that range, which the context itself has taken first. */
#define NEAR (UINT64_C(1) << 42)
#define LOW_END (UINT64_C(1) << 36)
#define SMALL_INTEGERS (UINT32_C(1) << 20)

struct address_filter {
    struct bounds known, near;
    struct bounds heap; /* the host's, where it is worth looking for */
    unsigned low_step;  /* low addresses are looked for at multiples of this */
};

/* Tables of small integers look like addresses, and each costs a system call. A program that sends
 * them so often that asking would outweigh any gain is taken to have sent a pointer. */
static bool can_afford_to_ask(void)
{
    return atomic_fetch_sub_explicit(&allowance, 1, memory_order_relaxed) > 0;
}

static void earn_allowance(void)
{
    int left = atomic_load_explicit(&allowance, memory_order_relaxed);
    if (left < ALLOWANCE_MAX)
        atomic_store_explicit(&allowance, (left < 0 ? 0 : left) + ALLOWANCE_PER_CALL,
                              memory_order_relaxed);
}

static uint64_t word_at(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static u8x16 vector_at(const unsigned char *bytes)
{
    u8x16 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static struct address_filter search_for(unsigned low_step)
{
    struct address_filter search = {
        allocations_bounds(), allocations_device_bounds(), {UINT64_C(1) << 47, 0}, low_step};
    if (search.near.most) {
        search.near.least -= search.near.least < NEAR ? search.near.least : NEAR;
        search.near.most += NEAR;
    }
    return search;
}

static bool is_within(uint64_t word, struct bounds bounds)
{
    return word >= bounds.least && word <= bounds.most;
}

static bool may_be_unknown(uint64_t word, struct bounds near)
{
    if (word >> 32 == 0 || (word < NEAR && (uint32_t)word < SMALL_INTEGERS))
        return false;
    return word < LOW_END || is_within(word, near);
}

/* The values that an address's top byte may have. SSE2 compares signed numbers only, so adding
 * `bias` moves the first of them to the least of those. */
struct top_range {
    u8x16 bias;
    i8x16 last;
};

static struct top_range top_range(uint64_t least, uint64_t most)
{
    unsigned char first = (unsigned char)(least >> 40);
    unsigned char last = most >> 48 ? UCHAR_MAX : (unsigned char)(most >> 40);
    unsigned char bias = (unsigned char)(0x80 - first);
    return (struct top_range){(u8x16){0} + bias, (i8x16)((u8x16){0} + last + bias)};
}

static i8x16 is_outside(u8x16 tops, struct top_range range)
{
    return (i8x16)(tops + range.bias) > range.last;
}

/* Which of the four words that start at multiples of 4 from here are in the low range. */
static i8x16 are_low(const unsigned char *bytes)
{
    i32x4 high_half = (i32x4)((u32x4)vector_at(bytes + 4) + INT32_MAX); /* 1 becomes the least */
    return (i8x16)((high_half < INT32_MIN + (int32_t)(LOW_END >> 32) - 1) &
                   ((u32x4)vector_at(bytes) / SMALL_INTEGERS != 0));
}

/* Skips the blocks in which none of the 16 words that start there can be an address. */
static size_t next_block(const unsigned char *data, size_t block, size_t starts,
                         struct top_range device, struct top_range heap, unsigned low_step)
{
    for (; block + sizeof(u8x16) <= starts; block += sizeof(u8x16)) {
        const unsigned char *bytes = data + block;
        u8x16 tops = vector_at(bytes + TOP_BYTE);
        i8x16 hits = ((vector_at(bytes + 6) | vector_at(bytes + 7)) == 0) &
                     ~(is_outside(tops, device) & is_outside(tops, heap));
        hits |= are_low(bytes);
        if (low_step == 1)
            hits |= are_low(bytes + 1) | are_low(bytes + 2) | are_low(bytes + 3);
        uint64_t halves[2];
        memcpy(halves, &hits, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return block;
}

static void scan(const unsigned char *data, size_t size, struct address_filter search,
                 void (*found)(uint64_t address, void *state), void *state)
{
    struct bounds known = search.known;
    struct top_range device =
        top_range(known.least < search.near.least ? known.least : search.near.least,
                  known.most > search.near.most ? known.most : search.near.most);
    struct top_range heap =
        search.heap.most ? top_range(search.heap.least, search.heap.most) : device;
    size_t starts = size < sizeof(uint64_t) ? 0 : size - sizeof(uint64_t) + 1;
    for (size_t block = 0; block < starts; block += sizeof(u8x16)) {
        if (known.most >> 48 == 0)
            block = next_block(data, block, starts, device, heap, search.low_step);
        size_t end = starts - block < sizeof(u8x16) ? starts : block + sizeof(u8x16);
        for (size_t at = block; at < end; at++) {
            uint64_t word = word_at(data + at);
            if (is_within(word, search.known) || is_within(word, search.heap) ||
                (may_be_unknown(word, search.near) && (word >= NEAR || at % search.low_step == 0)))
                found(word, state);
        }
    }
}

void addresses_scan(const void *bytes, size_t size, void (*found)(uint64_t address, void *state),
                    void *state)
{
    earn_allowance();
    scan(bytes, size, search_for(1), found, state);
    struct bounds known = allocations_bounds();
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = word_at((const unsigned char *)bytes + at);
        uint64_t untagged = word << 16 >> 16;
        if (word != untagged && is_within(untagged, known) && rule(ROUTE_UNKNOWN_ADDRESS))
            found(untagged, state);
    }
}

/* With the program's image. */
static struct bounds host_heap(void)
{
    return (struct bounds){getauxval(AT_PHDR), (uintptr_t)sbrk(0)};
}

/* Below 1 GiB there is only that; mmap starts there even with MAP_32BIT. Testing this first keeps
 * ordinary sizes and floating-point values from costing a system call. */
static bool could_be_host(uint64_t word, struct bounds heap)
{
    return is_within(word, heap) || (word >> 48 == 0 && word >> 30 != 0);
}

static bool is_mapped(uint64_t address)
{
    int saved = errno;
    unsigned char resident = 0;
    uint64_t page = address & ~(uint64_t)(getauxval(AT_PAGESZ) - 1);
    bool mapped = mincore((void *)page, 1, &resident) == 0 || errno != ENOMEM;
    errno = saved;
    return mapped;
}

/* 0 if the host can read there, or the error. */
static int probe(uint64_t address)
{
    int saved = errno;
    char byte = 0;
    struct iovec to = {&byte, 1};
    struct iovec from = {(void *)address, 1};
    int error = process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 ? 0 : errno;
    errno = saved;
    return error;
}

/* On the host, the driver reserves the addresses of device memory and allows no access to them. */
bool address_is_unknown(uint64_t address)
{
    struct region region;
    if (!may_be_unknown(address, search_for(1).near) || allocations_find(address, &region) ||
        !rule(ROUTE_UNKNOWN_ADDRESS))
        return false;
    return !can_afford_to_ask() || allocations_ask_driver(address).kind != MEMORY_PAGEABLE ||
           (is_mapped(address) && probe(address) != 0);
}

bool address_is_stale(uint64_t address)
{
    return is_within(address, allocations_bounds()) && probe(address) == EFAULT;
}

/* Whether an allocation's address has these bytes from its byte `first` on. */
static bool part_is_known(const void *bytes, size_t first, size_t size)
{
    uint64_t least = 0;
    memcpy((unsigned char *)&least + first, bytes, size);
    uint64_t most = least | ((UINT64_C(1) << first * CHAR_BIT) - 1);
    return least >> 32 && allocations_overlap((struct bounds){least, most}) &&
           rule(ROUTE_UNKNOWN_ADDRESS);
}

bool address_half_is_known(const void *bytes)
{
    return part_is_known(bytes, sizeof(uint32_t), sizeof(uint32_t));
}

static bool is_host_pointer(uint64_t word)
{
    struct region reached[2];
    if (allocations_reached(word, reached))
        return false;
    if (!can_afford_to_ask())
        return true;
    /* A pointer to the end of an array may be on the page after it. */
    bool starts_page = word % getauxval(AT_PAGESZ) == 0;
    return (is_mapped(word) || (starts_page && is_mapped(word - 1))) &&
           allocations_ask_driver(word).kind != MEMORY_OTHER;
}

void addresses_notice_host(const void *bytes, size_t size)
{
    if (!process_has(PROCESS_DEVICE_READS_HOST) || process_has(PROCESS_HOST_POINTERS) ||
        size < sizeof(uint64_t))
        return;
    earn_allowance();
    struct bounds heap = host_heap();
    for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = word_at((const unsigned char *)bytes + at);
        if (could_be_host(word, heap) && is_host_pointer(word)) {
            process_note(PROCESS_HOST_POINTERS);
            return;
        }
    }
}

static bool is_followed(void)
{
    return !process_has(PROCESS_HIDDEN_USES) &&
           (option(OPTION_MODE) >= MODE_OVERLAP || option(OPTION_BATCHING) || samples_left > 0);
}

HOT bool addresses_are_watched(void)
{
    return is_followed() ||
           (option(OPTION_MODE) >= MODE_SAFE && process_has(PROCESS_DEVICE_READS_HOST) &&
            !process_has(PROCESS_HOST_POINTERS));
}

bool addresses_fit(uint64_t dst, size_t size)
{
    return (TOP_BYTE - dst) % sizeof(uint64_t) < size;
}

/* Whether the write begins or ends inside an aligned address, and has its top byte. */
static bool cuts_address(const unsigned char *bytes, size_t size, uint64_t dst)
{
    size_t first = dst % sizeof(uint64_t);
    size_t head = size < sizeof(uint64_t) - first ? size : sizeof(uint64_t) - first;
    size_t tail = (size - head) % sizeof(uint64_t);
    return (head < sizeof(uint64_t) && addresses_fit(dst, head) &&
            part_is_known(bytes, first, head)) ||
           (tail > TOP_BYTE && part_is_known(bytes + size - tail, 0, tail));
}

bool host_address_may_be_sent(uint64_t address)
{
    bool was_looked_for = address >= NEAR && (is_within(address, search_for(1).near) ||
                                              is_within(address, host_heap()));
    return was_looked_for ? host_address_sent : any_sent;
}

/* A run of one integer may spell the same address in every place. */
static void escape(uint64_t address, void *state)
{
    uint64_t *previous = state;
    if (address == *previous || process_has(PROCESS_HIDDEN_USES))
        return;
    *previous = address;
    bool is_known = allocations_escape(address);
    if (!is_known && address_is_unknown(address))
        process_note(PROCESS_HIDDEN_USES);
    else if (!host_address_sent &&
             (is_known ? allocations_escaped_visible() : address >= NEAR && is_mapped(address)))
        host_address_sent = true;
}

void addresses_sent(const void *bytes, size_t size, uint64_t dst)
{
    addresses_notice_host(bytes, size);
    if (!is_followed())
        return;
    if (samples_left > 0)
        samples_left--;
    if (size >= sizeof(uint64_t))
        atomic_store_explicit(&any_sent, true, memory_order_relaxed);
    if (cuts_address(bytes, size, dst))
        process_note(PROCESS_HIDDEN_USES);
    /* At other offsets, any array of integers would seem to hold low addresses. */
    struct address_filter search = search_for(sizeof(uint32_t));
    struct bounds heap = host_heap();
    if (heap.least >= NEAR)
        search.heap = heap;
    /* A held upload saves too little to pay for a question. */
    if (option(OPTION_MODE) >= MODE_OVERLAP)
        earn_allowance();
    uint64_t previous = 0;
    scan(bytes, size, search, escape, &previous);
}

void address_sent(uint64_t address)
{
    addresses_sent(&address, sizeof address, 0);
}
