#include "record/unwind.h"

#include "base/hot.h"
#include "record/cfi.h"
#include "record/exclude.h"
#include "record/table.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STEPS_MAX = 16384,
    STEP_WAYS = 4,
    PAGES_MAX = 32,
    PAGE_SHIFT = 12,
    KERNEL_SIGSET_SIZE = 8,
};

/* What is known of one return address. */
struct step {
    uintptr_t pc;
    uint64_t generation;
    uint64_t frame;
    struct cfi_row row;
    uint32_t excluded;
    bool removable;
};

static struct step *steps;
static _Thread_local uintptr_t readable_pages[PAGES_MAX] __attribute__((tls_model("initial-exec")));

struct walker {
    struct registers at;
    uintptr_t fp_slot; /* where the frame pointer is saved, until it is needed; otherwise 0 */
    struct fingerprint *fingerprint;
};

bool unwind_start(void)
{
    steps = table_create(STEPS_MAX * sizeof *steps);
    return steps;
}

static const struct step *step_at(uintptr_t pc, uint64_t generation)
{
    static size_t evictions;
    struct step *set = &steps[hash_add(0, pc) % (STEPS_MAX / STEP_WAYS) * STEP_WAYS];
    struct step *step = set;
    for (; step < set + STEP_WAYS && step->pc && step->generation == generation; step++)
        if (step->pc == pc)
            return step;
    if (step == set + STEP_WAYS)
        step = &set[evictions++ % STEP_WAYS];
    /* A return address may lie past the end of the function that made the call. */
    struct code_address place = modules_find(pc - 1);
    *step = (struct step){
        .pc = pc,
        .generation = generation,
        .frame = frame_make(place.module ? place.module->number : 0, place.offset),
        .row = cfi_find(place.frame_index, pc - 1),
        .excluded = place.module ? exclude_at(place.module, place.offset) : 0,
        .removable = !place.module || !place.module->permanent,
    };
    return step;
}

/* Hand-written assembly can carry wrong unwind tables. The kernel reads a signal set before it
 * looks at the invalid first argument, so this asks whether a page is there and changes nothing. */
HOT bool unwind_can_read(uintptr_t address)
{
    uintptr_t page = address >> PAGE_SHIFT;
    if (!page)
        return false;
    if (readable_pages[page % PAGES_MAX] == page)
        return true;
    if (syscall(SYS_rt_sigprocmask, -1L, address, NULL, (long)KERNEL_SIGSET_SIZE) < 0 &&
        errno == EFAULT)
        return false;
    readable_pages[page % PAGES_MAX] = page;
    return true;
}

static bool read_word(struct fingerprint *fingerprint, uintptr_t address, uintptr_t *word)
{
    uintptr_t offset = address - fingerprint->sp;
    if (offset > UINT32_MAX || address % sizeof *word || fingerprint->count == FINGERPRINT_WORDS ||
        !unwind_can_read(address))
        return false;
    *word = *(const uintptr_t *)address;
    fingerprint->words[fingerprint->count++] = (struct stack_word){(uint32_t)offset, *word};
    return true;
}

/* Read only when needed: most functions keep a changing value of their own in that register. */
static bool load_fp(struct walker *walker)
{
    uintptr_t slot = walker->fp_slot;
    walker->fp_slot = 0;
    return (!slot || read_word(walker->fingerprint, slot, &walker->at.fp)) && walker->at.fp;
}

/* 0 if unknown. */
static uintptr_t evaluate(struct walker *walker, struct cfi_rule rule, uintptr_t cfa)
{
    uintptr_t offset = (uintptr_t)(intptr_t)rule.offset;
    uintptr_t word = 0;
    switch (rule.base) {
    case BASE_SP:
        return walker->at.sp + offset;
    case BASE_CFA:
        return cfa + offset;
    case BASE_FP:
        return load_fp(walker) ? walker->at.fp + offset : 0;
    case BASE_FP_INDIRECT:
        if (load_fp(walker))
            read_word(walker->fingerprint, walker->at.fp + offset, &word);
        return word;
    default:
        return 0;
    }
}

static bool step_out(struct walker *walker, const struct cfi_row *row)
{
    uintptr_t cfa = evaluate(walker, row->cfa, 0);
    if (cfa <= walker->at.sp || row->ra.base != BASE_CFA ||
        !read_word(walker->fingerprint, evaluate(walker, row->ra, cfa), &walker->at.pc))
        return false;
    if (row->fp.base != BASE_UNCHANGED) {
        walker->fp_slot = evaluate(walker, row->fp, cfa);
        walker->at.fp = 0;
    }
    walker->at.sp = cfa;
    walker->at.pc = frame_offset(walker->at.pc); /* aarch64 keeps a signature in the top bits */
    return walker->at.pc != 0;
}

void unwind(struct registers registers, uintptr_t ours, uint64_t generation, struct walk *walk)
{
    struct walker walker = {.at = registers, .fingerprint = &walk->fingerprint};
    walk->depth = 0;
    walk->excluded = 0;
    walk->removable = false;
    walk->fingerprint.sp = registers.sp;
    walk->fingerprint.count = 0;
    const struct step *step = NULL;
    do {
        step = step_at(walker.at.pc, generation);
        if (walker.at.sp <= ours)
            continue;
        walk->frames[walk->depth++] = step->frame;
        walk->excluded |= step->excluded;
        walk->removable |= step->removable;
    } while (walk->depth < RECORD_FRAMES_MAX && step_out(&walker, &step->row));
}
