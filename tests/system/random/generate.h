/* Writes random programs. A program depends on its seed and on which driver it is for. */
#ifndef TESTS_RANDOM_GENERATE_H
#define TESTS_RANDOM_GENERATE_H

#include "system/random/feature.h"

void program_generate(struct program *program, uint64_t seed, bool gpu);

/* Leaves out the steps that are not in `kept`, and those that are then no longer legal. Returns
 * those that remain. */
step_set program_keep(struct program *program, step_set kept);

#endif
