/* The calls of a step that is a hot loop. All go to the step's stream, and the first and the last
 * are launches that touch all of its words, so the model orders the loop like one kernel. */
#ifndef TESTS_RANDOM_LOOP_H
#define TESTS_RANDOM_LOOP_H

#include "system/random/program.h"

enum {
    LOOP_VALUES = 1000
};

struct loop_call {
    enum {
        LOOP_FOLD,
        LOOP_MIX,
        LOOP_BAD_LAUNCH,
        LOOP_MEMSET,
        LOOP_UPLOAD /* of value, value + 1 and so on */
    } kind;
    word value; /* below LOOP_VALUES */
    bool packed;
    unsigned grid[3], threads, shared;
    /* A write spares dst's first word, where the folds keep what every call has done. */
    unsigned first, count;
    unsigned piece; /* words in each of the adjacent uploads that make it up */
    bool blocks;    /* it is the form of the call that names no stream */
};

unsigned loop_length(const struct program_step *step);
struct loop_call loop_call_at(const struct program_step *step, unsigned index);
void loop_effect(const struct program_step *step, word *dst, const word *src);

#endif
