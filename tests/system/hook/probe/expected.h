/* What the probe and the suite agree on. */
#ifndef TESTS_HOOK_EXPECTED_H
#define TESTS_HOOK_EXPECTED_H

enum {
    LOOP_STEPS = 40,
    LOOP_TOTAL = LOOP_STEPS * (LOOP_STEPS + 1) / 2,
    KERNELS_AHEAD = 5,
    LOOKUP_THREADS = 8
};

#endif
