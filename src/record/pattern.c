#include "record/pattern.h"

#include "base/facts.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    FILE_MAX = 16 << 20,
    PATTERNS_MAX = 200000,
};

const struct finding_row finding_rows[FINDING_COUNT] = {
#define CALLS(kind) (1U << KIND_##kind)
#define FINDING(id, ...) {__VA_ARGS__},
#include "record/findings.def"
#undef FINDING
#undef CALLS
};

static const char *const field_names[] = {
    [FIELD_FUNCTION] = "function",
    [FIELD_FILE] = "file",
    [FIELD_MODULE] = "module",
    [FIELD_RANGE] = "range",
};

bool glob_matches(const char *glob, const char *text)
{
    const char *after_star = NULL;
    const char *resume = NULL;
    while (*text) {
        if (*glob == '*') {
            after_star = ++glob;
            resume = text;
        } else if (*glob == '?' || *glob == *text) {
            glob++;
            text++;
        } else if (after_star) {
            glob = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return !glob[strspn(glob, "*")];
}

bool glob_matches_path(const char *glob, const char *path)
{
    while (!glob_matches(glob, path)) {
        path = strchr(path, '/');
        if (!path)
            return false;
        path++;
    }
    return true;
}

static bool refuse(struct patterns *patterns, unsigned number, const char *text, const char *why)
{
    snprintf(patterns->error, sizeof patterns->error, "line %u: \"%.80s\": %s", number, text, why);
    return false;
}

/* What follows "NAME:", or NULL. */
static char *after_name(char *text, const char *name)
{
    if (strncasecmp(text, name, strlen(name)) != 0)
        return NULL;
    text += strlen(name);
    text += strspn(text, BLANKS);
    return *text == ':' ? text + 1 + strspn(text + 1, BLANKS) : NULL;
}

static bool parse_kind(struct patterns *patterns, struct pattern *pattern, char *key)
{
    for (char *letter = key; (letter = strchr(letter, '_'));)
        *letter = '-';
    char why[320] = "the kinds are";
    for (pattern->finding = 0; pattern->finding < FINDING_COUNT; pattern->finding++) {
        const char *known = finding_rows[pattern->finding].key;
        if (strcasecmp(key, known) == 0)
            return true;
        snprintf(why + strlen(why), sizeof why - strlen(why), "%s %s", pattern->finding ? "," : "",
                 known);
    }
    return refuse(patterns, pattern->number, key, why);
}

/* By hand: newer headers turn strtoull into a function that older C libraries lack. */
static bool parse_number(const char *text, unsigned base, uint64_t *number)
{
    static const char digits[] = "0123456789abcdef";
    size_t length = strlen(text);
    for (*number = 0; *text; text++) {
        const char *digit = memchr(digits, tolower((unsigned char)*text), base);
        if (!digit)
            return false;
        *number = *number * base + (uint64_t)(digit - digits);
    }
    return length > 0 && length <= 16;
}

static bool parse_range(char *text, struct pattern *pattern)
{
    char *begin = strchr(text, ':');
    char *end = begin ? strchr(begin, '-') : NULL;
    if (!end)
        return false;
    *begin++ = '\0';
    *end++ = '\0';
    char *slash = strchr(text, '/');
    if (slash) {
        *slash = '\0';
        pattern->module = text;
        pattern->text = slash + 1;
    }
    return parse_number(begin, 16, &pattern->begin) && parse_number(end, 16, &pattern->end);
}

static void split_line_number(char *text, struct pattern *pattern)
{
    char *colon = strrchr(text, ':');
    uint64_t line = 0;
    if (colon && parse_number(colon + 1, 10, &line) && line) {
        pattern->line = line;
        *colon = '\0';
    }
}

static bool names_a_second_field(char *text)
{
    for (; (text = strpbrk(text, BLANKS)); text++) {
        bool named = after_name(text + 1, "kind");
        for (enum pattern_field field = FIELD_FUNCTION; field <= FIELD_RANGE; field++) {
            const char *value = after_name(text + 1, field_names[field]);
            named |= value && *value != ':'; /* "file::open" is a C++ name */
        }
        if (named)
            return true;
    }
    return false;
}

static bool parse_field(struct patterns *patterns, struct pattern *pattern, char *text)
{
    char *value = NULL;
    while (!value && pattern->field < FIELD_RANGE)
        value = after_name(text, field_names[++pattern->field]);
    if (!value || !*value)
        return refuse(patterns, pattern->number, text,
                      "expected kind:KIND, function:NAME, file:PATH or module:PATH");
    if (names_a_second_field(value))
        return refuse(patterns, pattern->number, text,
                      "a line takes a kind first, then one function, file or module");
    size_t length = strlen(value);
    if (length > 2 && *value == '"' && value[length - 1] == '"') {
        value[length - 1] = '\0';
        value++;
    }
    pattern->text = value;
    if (pattern->field == FIELD_FILE)
        split_line_number(value, pattern);
    if (pattern->field == FIELD_RANGE && !parse_range(value, pattern))
        return refuse(patterns, pattern->number, text, "expected range:ID:BEGIN-END, in hex");
    return true;
}

static bool parse_line(struct patterns *patterns, struct pattern *pattern, char *text)
{
    char *key = after_name(text, "kind");
    if (!key)
        return parse_field(patterns, pattern, text);
    char *end = key + strcspn(key, BLANKS);
    char *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return parse_kind(patterns, pattern, key) && (!*rest || parse_field(patterns, pattern, rest));
}

/* Drops a comment and the blanks at both ends. A # inside a word stays: lambdas' names have one. */
static char *trim(char *line)
{
    for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));)
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    while (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    char *end = line;
    while (*end && !(*end == '#' && (end == line || isblank((unsigned char)end[-1]))))
        end++;
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line;
}

static bool fail(struct patterns *patterns, const char *why)
{
    snprintf(patterns->error, sizeof patterns->error, "%s", why);
    return false;
}

static bool add(struct patterns *patterns, const struct pattern *pattern)
{
    size_t count = patterns->count;
    if (count == PATTERNS_MAX)
        return fail(patterns, "more than 200000 patterns");
    if ((count & (count + 1)) == 0) {
        struct pattern *items = realloc(patterns->items, (2 * count + 1) * sizeof *items);
        if (!items)
            return fail(patterns, strerror(ENOMEM));
        patterns->items = items;
    }
    patterns->items[patterns->count++] = *pattern;
    return true;
}

bool patterns_parse(struct patterns *patterns, const void *data, size_t size)
{
    *patterns = (struct patterns){0};
    if (size > FILE_MAX)
        return fail(patterns, "larger than 16 MiB");
    if (memchr(data, '\0', size))
        return fail(patterns, "binary or UTF-16 text; save it as UTF-8");
    patterns->text = strndup(data, size);
    if (!patterns->text)
        return fail(patterns, strerror(ENOMEM));
    char *next = patterns->text;
    for (unsigned number = 1; *next; number++) {
        char *line = next;
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        line = trim(line);
        struct pattern pattern = {.finding = FINDING_COUNT, .number = number};
        if (*line && !(parse_line(patterns, &pattern, line) && add(patterns, &pattern)))
            return false;
    }
    return true;
}

bool patterns_load(struct patterns *patterns, const char *path)
{
    *patterns = (struct patterns){0};
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(patterns, strerror(errno));
    char *data = malloc(FILE_MAX + 1);
    size_t size = data ? fread(data, 1, FILE_MAX + 1, file) : 0;
    bool loaded = data && !ferror(file) ? patterns_parse(patterns, data, size)
                                        : fail(patterns, strerror(errno));
    free(data);
    fclose(file);
    return loaded;
}

void patterns_free(struct patterns *patterns)
{
    free(patterns->items);
    free(patterns->text);
    *patterns = (struct patterns){0};
}
