/* Runs the whole table in few processes, several at a time: CUDA takes a while to start. */
#ifndef TESTS_SCENARIOS_PLAN_H
#define TESTS_SCENARIOS_PLAN_H

#include <stdbool.h>
#include <stddef.h>

/* Prints each failure as it comes, and returns their number. From the environment:
 *   SCENARIOS=text       keeps to the scenarios whose names contain the text
 *   SCENARIO_SECONDS=N   starts no process after that long; those left count as failures
 *   SCENARIO_SKIP=K      leaves out the first K processes, to go on from an earlier run */
size_t plan_run(bool gpu);

#endif
