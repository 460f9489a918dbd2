/* A suppressions file, with each pattern also taken as a symbol and matched against itself. */
#include "report/suppress.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct patterns patterns;
    if (!patterns_parse(&patterns, data, size) && !*patterns.error)
        abort();
    for (size_t i = 0; i < patterns.count; i++) {
        const char *text = patterns.items[i].text ? patterns.items[i].text : "";
        struct frame frame = {.function = name_of(text), .file = text};
        suppress_frame_matches(&patterns.items[i], &frame);
        if (!glob_matches(text, text))
            abort();
    }
    patterns_free(&patterns);
    pool_release();
    return 0;
}
