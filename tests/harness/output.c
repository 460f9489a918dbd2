#include "harness/output.h"

#include <check.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* asyncfill:   uploads   1000 calls   12.3 ms blocked   998 rewritten; rest: ... */
static long count_in_line(const char *line, const char *label)
{
    line += strspn(line, " ");
    const char *count = strstr(line, " rewritten");
    if (strncmp(line, label, strlen(label)) != 0 || !count || count > strchrnul(line, '\n'))
        return 0;
    while (count > line && isdigit((unsigned char)count[-1]))
        count--;
    return strtol(count, NULL, 10);
}

long summary_rewritten(const char *text, const char *label)
{
    static const char prefix[] = "asyncfill:";
    long total = 0;
    while ((text = strstr(text, prefix))) {
        text += strlen(prefix);
        total += count_in_line(text, label);
    }
    return total;
}

long long fact_of(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = text; *line; line += strspn(line, "\n")) {
        if (strncmp(line, name, length) == 0 && line[length] && strchr("= ", line[length]))
            return strtoll(line + length + 1, NULL, 10);
        line += strcspn(line, "\n");
    }
    ck_abort_msg("no %s in: %.1000s", name, text);
    return 0;
}
