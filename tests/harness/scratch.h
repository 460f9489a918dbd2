#ifndef TESTS_HARNESS_SCRATCH_H
#define TESTS_HARNESS_SCRATCH_H

#include <check.h>

/* Gives each test of the case an empty working directory, which is removed afterwards. */
void use_scratch_folders(TCase *tests);

#endif
