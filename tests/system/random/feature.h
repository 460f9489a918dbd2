/* Which features a program has. That depends on its place in its batch. */
#ifndef TESTS_RANDOM_FEATURE_H
#define TESTS_RANDOM_FEATURE_H

#include "system/random/program.h"

/* A process runs one batch of consecutive seeds. What would stop later rewrites in a process, such
 * as exporting memory, is left to the last programs of a batch. */
unsigned batch_size(bool gpu);

/* Whether the simulated device of this seed's batch can use ordinary host memory, and has pools. */
bool batch_has_hmm(uint64_t seed);
bool batch_has_pools(uint64_t seed);

/* How many devices it has. With one, the library need not ask for the current context. */
int batch_devices(uint64_t seed);

/* Its ASYNCFILL_BATCH_DELAY and ASYNCFILL_BATCH_AFTER. With no delay, the defaults are left. */
struct holding {
    unsigned delay_us, after;
    unsigned failing_update; /* which update of a node the simulated driver refuses, or 0 */
};

struct holding batch_holding(uint64_t seed, bool gpu);

feature_set choose_features(uint64_t *random, uint64_t seed, bool gpu);

/* SplitMix64. */
static inline unsigned below(uint64_t *random, unsigned limit)
{
    uint64_t bits = *random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return (unsigned)((bits >> 32) * limit >> 32);
}

#endif
