/* Runs the scenarios named on the command line, in order, and stops at the first that fails. */
#include "scenario.h"
#include "system/scenarios/table.h"

#include <stdio.h>
#include <string.h>

static void (*const functions[])(void) = {
#define SCENARIO(name, ...) name,
#define AGAIN(name, ...) name,
#include "system/scenarios/scenarios.def"
#undef SCENARIO
#undef AGAIN
};

static int usage(const char *unknown)
{
    if (unknown)
        fprintf(stderr, "no scenario is called \"%s\"\n", unknown);
    fputs("usage: scenarios NAME...\nThe names:\n", stderr);
    for (size_t i = 0; i < row_count; i++)
        if (!rows[i].again)
            fprintf(stderr, "  %s\n", rows[i].name);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return usage(NULL);
    setvbuf(stdout, NULL, _IOLBF, 0);
    kernels_register();
    for (int i = 1; i < argc; i++) {
        const struct scenario *row = row_named(argv[i]);
        if (!row)
            return usage(argv[i]);
        printf(BEGIN_LINE, row->name);
        if (i == 1 && !(row->traits & COLD))
            instruments_start();
        if (i > 1)
            device_words(1); /* so that this thread was the last to submit */
        functions[row - rows]();
        release_resources();
        printf(PASSED_LINE, row->name);
    }
    return 0;
}
