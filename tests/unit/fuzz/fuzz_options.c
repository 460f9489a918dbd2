/* Lines, taken as the command's arguments and as the library's variables. */
#include "base/options.h"
#include "report/settings.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    LIST(char *) arguments = {0};
    LIST(char *) variables = {0};
    *LIST_ADD(arguments) = "report";
    for (char *line = strtok(pool_copy(data, size), "\n"); line; line = strtok(NULL, "\n")) {
        *LIST_ADD(arguments) = pool_copy(line, strlen(line));
        *LIST_ADD(variables) = pool_format(OPTION_PREFIX "%s", line);
    }
    *LIST_ADD(variables) = NULL;

    struct settings settings = {0};
    struct syntax syntax = {"", OPERANDS_FILES, {settings_flags(&settings)}};
    flags_read(&syntax, (int)arguments.count, arguments.items);
    options_load(variables.items);
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option_row *row = &option_rows[id];
        if (row->most && (option(id) < row->least || option(id) > row->most))
            abort();
    }
    pool_release();
    return 0;
}
