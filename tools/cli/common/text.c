#include "common/text.h"

#include "commands.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Keeps the strings reachable, so that leak checkers stay quiet. */
static struct kept {
    struct kept *next;
    char text[];
} * kept;

static char *format_and_keep(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    struct kept *item = malloc(sizeof *item + size);
    if (!item)
        FAIL(EXIT_TROUBLE, "out of memory");
    vsnprintf(item->text, size, format, arguments);
    item->next = kept;
    kept = item;
    return item->text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_and_keep(format, arguments);
    va_end(arguments);
    return text;
}

const char *text_quote(const char *text)
{
    const char *rest = text;
    while (*rest && (isalnum((unsigned char)*rest) || strchr("%+,-./:=@_", *rest)))
        rest++;
    if (*text && !*rest)
        return text;
    const char *quoted = "";
    for (const char *mark; (mark = strchr(text, '\'')); text = mark + 1)
        quoted = text_format("%s%.*s'\\''", quoted, (int)(mark - text), text);
    return text_format("'%s%s'", quoted, text);
}

void text_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_and_keep(format, arguments);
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
