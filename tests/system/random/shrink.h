/* Cuts a failing program down to the steps that it needs in order to fail. */
#ifndef TESTS_RANDOM_SHRINK_H
#define TESTS_RANDOM_SHRINK_H

#include "system/random/batch.h"

/* Prints the failure and its short program. Returns the number of steps left, or STEPS_MAX if the
 * program does not fail without the rest of its batch. */
unsigned shrink_and_print(struct batch batch, const struct batch_result *outcome, FILE *file);

#endif
