/* Shadowed copies that are staged under the settings of program_output.c. */
#ifndef TESTS_FAULTS_LARGE_H
#define TESTS_FAULTS_LARGE_H

#include "shadow.h"

/* In words. */
enum {
    STAGED_LEAST = 1 << 10,
    STAGED_PAST_RING = 2500 /* more chunks than the ring has slots */
};

/* Copies just too little for the ring to be pinned, so that the next large copy does it. */
void warm_up_staging(void);

/* Words that do not repeat, in a stream that is then synchronised. */
void upload_in(struct shadow_buffer buffer, uint32_t seed, CUstream stream);

/* Blocking copies of slices with gaps, which need STAGED_PAST_RING words. */
void upload_box(struct shadow_buffer buffer, uint32_t seed);
void verify_box(struct shadow_buffer buffer);

void copy_there_and_back(struct shadow_buffer buffer);

#endif
