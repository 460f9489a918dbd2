#include "system/random/feature.h"

enum {
    LASTING_PROGRAMS = 6,
    SHARING_PROGRAMS = 2,
    THEME_SHARE = 5 /* the last fifth of a batch */
};

/* Each of these may end a rewrite for the rest of a process, and so hide a fault in another. A
 * batch has one at most. The length shares no factor with the cycles of the settings. */
static const feature_set themes[13] = {WITH_HEAP,
                                       WITH_POOL,
                                       BY_HALVES,
                                       BY_STREAM,
                                       BY_HOST,
                                       BY_FUNCTION,
                                       BY_DOWNLOAD,
                                       WITH_SHARING_FREED,
                                       WITH_UNREAD_SOURCES | WITH_VISIBLE,
                                       WITH_MEMORY_INFO,
                                       WITH_SHARING};

enum {
    THEMES = sizeof themes / sizeof *themes
};

unsigned batch_size(bool gpu)
{
    return gpu ? 500 : 100;
}

bool batch_has_hmm(uint64_t seed)
{
    return seed / batch_size(false) % 7 == 6;
}

bool batch_has_pools(uint64_t seed)
{
    return seed / batch_size(false) % THEMES != THEMES - 1;
}

int batch_devices(uint64_t seed)
{
    return seed / batch_size(false) % 11 % 3 == 1 ? 1 : 2;
}

/* A logged call is slow, so long graphs need more than the default delay. The shortest has the
 * timer race with every call. The first two batches hold, since some campaigns have no more. */
struct holding batch_holding(uint64_t seed, bool gpu)
{
    static const struct holding cycle[17] = {
        [0] = {.delay_us = 1000},
        [1] = {.delay_us = 100},
        [4] = {.delay_us = 1000, .after = 8},
        [9] = {.delay_us = 10},
        [12] = {.delay_us = 1000, .failing_update = 500},
        [15] = {.delay_us = 300},
    };
    return cycle[seed / batch_size(gpu) % 17];
}

/* Most features make the library keep its waits, so each is in a minority of programs. */
static feature_set by_chance(uint64_t *random, bool gpu)
{
    /* On a GPU a reset is slow, and so is pinning. Streams that share a hardware queue would stick
     * at a gate. */
    static const struct {
        feature_set feature;
        unsigned percent[2]; /* simulated, and on a GPU */
    } chances[] = {
        {WITH_STREAMS, {90, 90}},     {WITH_NON_BLOCKING, {45, 45}}, {WITH_EVENTS, {35, 35}},
        {WITH_FREES, {40, 40}},       {BY_UPLOAD, {15, 15}},         {WITH_SYMBOL, {20, 20}},
        {WITH_VISIBLE, {25, 25}},     {WITH_HOST_WORK, {15, 15}},    {WITH_GRAPHS, {12, 12}},
        {WITH_GATES, {25, 0}},        {WITH_INVALID, {10, 10}},      {WITH_THREADS, {12, 12}},
        {WITH_REPLICAS, {3, 3}},      {WITH_DEVICES, {10, 0}},       {WITH_RESET, {2, 0}},
        {WITH_PER_THREAD, {20, 20}},  {WITH_FULL_DEVICE, {3, 0}},    {WITH_LARGE_COPIES, {16, 16}},
        {WITH_HOST_COPIES, {10, 10}}, {WITH_PINNED_FREES, {10, 5}},
    };
    feature_set features = 0;
    for (size_t i = 0; i < sizeof chances / sizeof *chances; i++)
        if (below(random, 100) < chances[i].percent[gpu])
            features |= chances[i].feature;
    return features;
}

static feature_set theme_of(uint64_t seed, bool gpu)
{
    feature_set theme = themes[seed / batch_size(gpu) % THEMES];
    /* Other processes change how much of a GPU is free. */
    return gpu && theme == WITH_MEMORY_INFO ? WITH_SHARING : theme;
}

/* The rewrites that keep their wait go on beside shared memory. */
static feature_set beside_sharing(uint64_t *random)
{
    static const feature_set choices[] = {WITH_LARGE_COPIES, WITH_LARGE_COPIES | WITH_THREADS,
                                          WITH_NON_BLOCKING | WITH_THREADS,
                                          WITH_PINNED_FREES | WITH_HOST_COPIES};
    return WITH_FREES | choices[below(random, sizeof choices / sizeof *choices)];
}

static feature_set add_theme(uint64_t *random, feature_set features, feature_set theme)
{
    /* There are few such programs, so most have little else to keep the library's waits. */
    if (theme && below(random, 4))
        features = WITH_STREAMS | (features & (WITH_EVENTS | WITH_FREES));
    if (theme & BY_ANY_WAY)
        features &= ~BY_UPLOAD;
    if (theme == WITH_HEAP && below(random, 3) == 0)
        features |= BY_UPLOAD;
    if (theme == WITH_POOL && below(random, 4))
        theme = WITH_TRIMS;
    return features | theme;
}

static feature_set with_runs(uint64_t *random)
{
    static const feature_set companions[8] = {WITH_POLLS, WITH_POLLS | WITH_VISIBLE,
                                              WITH_POLLS | WITH_THREADS, WITH_REPLICAS};
    return WITH_RUNS | companions[below(random, 8)];
}

static feature_set without_clashes(feature_set features)
{
    /* The first of each pair stays. SYNC_MEMOPS adds waits that the model does not know. */
    static const feature_set clashes[][2] = {
        {WITH_SHARING, WITH_GATES},
        {WITH_DEVICES | WITH_GATES, WITH_RESET},
        {WITH_TRIMS | WITH_MEMORY_INFO | WITH_SHARING_FREED | WITH_FULL_DEVICE, WITH_REPLICAS},
        {WITH_TRIMS | WITH_FULL_DEVICE, WITH_DEVICES},
        {WITH_REPLICAS, WITH_SYMBOL | WITH_GRAPHS | WITH_GATES | WITH_INVALID | WITH_THREADS |
                            WITH_RESET | WITH_SHARING},
    };
    for (size_t i = 0; i < sizeof clashes / sizeof *clashes; i++)
        if (features & clashes[i][0])
            features &= ~clashes[i][1];
    return features;
}

feature_set choose_features(uint64_t *random, uint64_t seed, bool gpu)
{
    feature_set features = by_chance(random, gpu);
    unsigned left = batch_size(gpu) - (unsigned)(seed % batch_size(gpu));
    if (batch_holding(seed, gpu).delay_us && seed % 2 && left > batch_size(gpu) / THEME_SHARE)
        features |= with_runs(random);
    if (batch_devices(seed) == 1)
        features &= ~WITH_DEVICES;
    if (features & WITH_FULL_DEVICE)
        features |= WITH_GATES;
    if ((features & WITH_LARGE_COPIES) && below(random, 2))
        features |= WITH_PER_THREAD;
    if (left > LASTING_PROGRAMS && left <= batch_size(gpu) / THEME_SHARE)
        features = add_theme(random, features, theme_of(seed, gpu));
    if (left <= LASTING_PROGRAMS && (gpu || batch_has_pools(seed)) && below(random, 2))
        features |= WITH_POOL;
    if (left == LASTING_PROGRAMS)
        features |= WITH_RESET;
    if (left < LASTING_PROGRAMS)
        features |= WITH_HOST_ADDRESSES | WITH_UNREAD_SOURCES | BY_UPLOAD |
                    (!gpu && batch_has_hmm(seed) ? WITH_HMM : WITH_VISIBLE);
    if (left <= SHARING_PROGRAMS)
        features |= WITH_SHARING;
    if (features & WITH_SHARING)
        features |= beside_sharing(random);
    return without_clashes(features);
}
