#include "system/scenarios/table.h"

#include <cuda.h>
#include <string.h>

const struct scenario rows[] = {
#define SCENARIO(id, ...) {.name = #id, .modes = __VA_ARGS__},
#define AGAIN(id, ...) {.name = #id, .again = true, .modes = __VA_ARGS__},
#include "system/scenarios/scenarios.def"
#undef SCENARIO
#undef AGAIN
};

const size_t row_count = sizeof rows / sizeof *rows;

const struct scenario *row_named(const char *name)
{
    for (size_t i = 0; i < row_count; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    return NULL;
}
