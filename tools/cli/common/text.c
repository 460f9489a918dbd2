#include "common/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *text_quote(const char *text)
{
    const char *rest = text;
    while (*rest && (isalnum((unsigned char)*rest) || strchr("%+,-./:=@_", *rest)))
        rest++;
    if (*text && !*rest)
        return text;
    const char *quoted = "";
    for (const char *mark; (mark = strchr(text, '\'')); text = mark + 1)
        quoted = pool_format("%s%.*s'\\''", quoted, (int)(mark - text), text);
    return pool_format("'%s%s'", quoted, text);
}

void text_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = pool_vformat(format, arguments);
    va_end(arguments);
    for (; *text; text++)
        putchar(iscntrl((unsigned char)*text) ? '?' : *text);
    putchar('\n');
}

int text_finish(int status)
{
    errno = EIO; /* for a write that failed earlier */
    if (status != EXIT_SUCCESS || (fflush(stdout) == 0 && !ferror(stdout)))
        return status;
    log_line("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
