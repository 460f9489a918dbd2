/* Walks the calling thread's stack, with libc alone and without faulting. */
#ifndef ASYNCFILL_RECORD_UNWIND_H
#define ASYNCFILL_RECORD_UNWIND_H

#include "record/format.h"

#include <stdbool.h>

enum {
    FINGERPRINT_WORDS = 80
};

struct registers {
    uintptr_t pc, sp, fp;
};

/* Every stack word that a walk depended on. A walk from the same registers that finds the same
 * words finds the same frames, so comparing them stands in for walking. */
struct fingerprint {
    uintptr_t sp;
    uint32_t count;
    struct __attribute__((packed, aligned(4))) stack_word {
        uint32_t offset;
        uintptr_t value;
    } words[FINGERPRINT_WORDS];
};

struct walk {
    uint64_t frames[2 * RECORD_FRAMES_MAX]; /* with room for Python's */
    size_t depth;
    uint32_t excluded; /* the kinds of call that some frame excludes */
    bool removable;    /* some frame is in a library that may be unloaded */
    struct fingerprint fingerprint;
};

bool unwind_start(void);

/* Whether the word at an address is mapped. */
bool unwind_can_read(uintptr_t address);

/* Frames at or below the address `ours` are left out. */
void unwind(struct registers registers, uintptr_t ours, uint64_t generation, struct walk *walk);

static inline uintptr_t fingerprint_word_now(const struct fingerprint *fingerprint, uint32_t index)
{
    return *(const uintptr_t *)(fingerprint->sp + fingerprint->words[index].offset);
}

/* How many words are as they were, if the stack pointer is. They are compared in the order of the
 * walk, so none is read that a walk would not read. */
static inline uint32_t fingerprint_agreement(const struct fingerprint *fingerprint)
{
    uint32_t same = 0;
    while (same < fingerprint->count &&
           fingerprint_word_now(fingerprint, same) == fingerprint->words[same].value)
        same++;
    return same;
}

static inline bool fingerprint_matches(const struct fingerprint *fingerprint, uintptr_t sp)
{
    return fingerprint->sp == sp && fingerprint_agreement(fingerprint) == fingerprint->count;
}

/* The registers of the function that this is inlined into. Asking for its frame address gives it a
 * frame pointer, which the stack pointer then determines. */
static inline __attribute__((always_inline)) struct registers registers_here(void)
{
    struct registers here = {.fp = (uintptr_t)__builtin_frame_address(0)};
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %1\n\tlea 0(%%rip), %0" : "=r"(here.pc), "=r"(here.sp));
#elif defined(__aarch64__)
    __asm__ volatile("mov %1, sp\n\tadr %0, ." : "=r"(here.pc), "=r"(here.sp));
#endif
    return here;
}

#endif
