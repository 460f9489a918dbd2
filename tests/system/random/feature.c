#include "system/random/feature.h"

enum {
    LASTING_PROGRAMS = 6,
    SHARING_PROGRAMS = 2,
    THEME_SHARE = 5 /* the last fifth of a batch */
};

/* Each of these may end a rewrite for the rest of a process, and so hide a fault in another. A
 * batch has one at most. The length shares no factor with the cycles of the settings. */
static const unsigned themes[13] = {WITH_HEAP,
                                    WITH_POOL,
                                    BY_HALVES,
                                    BY_STREAM,
                                    BY_HOST,
                                    BY_FUNCTION,
                                    BY_DOWNLOAD,
                                    WITH_SHARING_FREED,
                                    WITH_UNREAD_SOURCES | WITH_VISIBLE,
                                    WITH_MEMORY_INFO};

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

/* Most features make the library keep its waits, so each is in a minority of programs. */
static unsigned by_chance(uint64_t *random, bool gpu)
{
    /* On a GPU a reset is slow, and streams that share a hardware queue would stick at a gate. */
    static const struct {
        enum feature feature;
        unsigned percent[2]; /* simulated, and on a GPU */
    } chances[] = {
        {WITH_STREAMS, {90, 90}},    {WITH_NON_BLOCKING, {45, 45}}, {WITH_EVENTS, {35, 35}},
        {WITH_FREES, {40, 40}},      {BY_UPLOAD, {15, 15}},         {WITH_SYMBOL, {20, 20}},
        {WITH_VISIBLE, {25, 25}},    {WITH_HOST_WORK, {15, 15}},    {WITH_GRAPHS, {12, 12}},
        {WITH_GATES, {25, 0}},       {WITH_INVALID, {10, 10}},      {WITH_THREADS, {12, 12}},
        {WITH_REPLICAS, {3, 3}},     {WITH_DEVICES, {10, 0}},       {WITH_RESET, {2, 0}},
        {WITH_PER_THREAD, {20, 20}}, {WITH_FULL_DEVICE, {3, 0}},
    };
    unsigned features = 0;
    for (size_t i = 0; i < sizeof chances / sizeof *chances; i++)
        if (below(random, 100) < chances[i].percent[gpu])
            features |= chances[i].feature;
    return features;
}

static unsigned add_theme(uint64_t *random, unsigned features, unsigned theme)
{
    /* There are few such programs, so most have little else to keep the library's waits. */
    if (theme && below(random, 4))
        features = WITH_STREAMS | (features & (WITH_EVENTS | WITH_FREES));
    if (theme & BY_ANY_WAY)
        features &= ~(unsigned)BY_UPLOAD;
    if (theme == WITH_HEAP && below(random, 3) == 0)
        features |= BY_UPLOAD;
    if (theme == WITH_POOL && below(random, 4))
        theme = WITH_TRIMS;
    return features | theme;
}

static unsigned without_clashes(unsigned features)
{
    /* The first of each pair stays. SYNC_MEMOPS adds waits that the model does not know. */
    static const unsigned clashes[][2] = {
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

unsigned choose_features(uint64_t *random, uint64_t seed, bool gpu)
{
    unsigned features = by_chance(random, gpu);
    unsigned left = batch_size(gpu) - (unsigned)(seed % batch_size(gpu));
    if (batch_devices(seed) == 1)
        features &= ~(unsigned)WITH_DEVICES;
    if (features & WITH_FULL_DEVICE)
        features |= WITH_GATES;
    if (left > LASTING_PROGRAMS && left <= batch_size(gpu) / THEME_SHARE)
        features = add_theme(random, features, themes[seed / batch_size(gpu) % THEMES]);
    if (gpu)
        features &= ~(unsigned)WITH_MEMORY_INFO; /* other processes change it */
    if (left <= LASTING_PROGRAMS && (gpu || batch_has_pools(seed)) && below(random, 2))
        features |= WITH_POOL;
    if (left == LASTING_PROGRAMS)
        features |= WITH_RESET;
    if (left < LASTING_PROGRAMS)
        features |= WITH_HOST_ADDRESSES | WITH_UNREAD_SOURCES | BY_UPLOAD |
                    (!gpu && batch_has_hmm(seed) ? WITH_HMM : WITH_VISIBLE);
    if (left <= SHARING_PROGRAMS)
        features |= WITH_SHARING;
    return without_clashes(features);
}
