#include "run/records.h"

#include "base/options.h"
#include "common/text.h"
#include "run/scratch.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A % in a folder's name must not be taken for a placeholder. */
static const char *literal_output(const char *path)
{
    const char *output = "";
    for (const char *mark; (mark = strchr(path, '%')); path = mark + 1)
        output = text_format("%s%.*s%%%%", output, (int)(mark - path), path);
    return text_format("%s%s", output, path);
}

static bool is_absolute(const char *output)
{
    if (strncmp(output, "%q{", 3) == 0)
        output = getenv(text_format("%.*s", (int)strcspn(output + 3, "}"), output + 3));
    return !output || *output == '/'; /* a launcher may set the variable later */
}

const char *records_output(void)
{
    const char *given = option_values[OPTION_OUTPUT].text;
    if (!*given)
        return literal_output(scratch_path(""));
    /* The program may change its folder before its first CUDA call. */
    char *here = is_absolute(given) ? NULL : getcwd(NULL, 0);
    const char *output = here ? text_format("%s/%s", literal_output(here), given) : given;
    free(here);
    return output;
}

static const char *literal_glob(const char *text, size_t length)
{
    const char *pattern = "";
    for (; length--; text++)
        pattern = text_format("%s%s%c", pattern, strchr("*?[\\", *text) ? "\\" : "", *text);
    return pattern;
}

/* A variable that holds a path is taken as ours has it. Any other may differ between ranks. */
static const char *variable_glob(const char *name, size_t length)
{
    const char *value = getenv(text_format("%.*s", (int)length, name));
    return value && strchr(value, '/') ? literal_glob(value, strlen(value)) : "*";
}

static const char *output_glob(const char *output)
{
    const char *pattern = "";
    for (; *output; output++) {
        const char *piece = literal_glob(output, 1);
        const char *close = strncmp(output, "%q{", 3) == 0 ? strchr(output, '}') : NULL;
        if (close) {
            piece = variable_glob(output + 3, (size_t)(close - output - 3));
            output = close;
        } else if (*output == '%' && output[1] && strchr("hpr%", output[1])) {
            piece = *++output == '%' ? "%" : "*";
        }
        pattern = text_format("%s%s", pattern, piece);
    }
    return pattern;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

glob_t records_list(const char *output)
{
    /* The name itself; with the suffix for a name that was taken; and inside a folder. */
    static const char *const endings[] = {"", ".[0-9]*", "/asyncfill.*.rec*"};
    const char *pattern = output_glob(output);
    glob_t found = {0};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        glob(text_format("%s%s", pattern, endings[i]), GLOB_NOSORT | (i ? GLOB_APPEND : 0), NULL,
             &found);
    if (found.gl_pathc)
        qsort(found.gl_pathv, found.gl_pathc, sizeof *found.gl_pathv, by_name);
    return found;
}

size_t records_added(const glob_t *before, const glob_t *after, char **paths)
{
    size_t count = 0;
    for (size_t i = 0; i < after->gl_pathc; i++) {
        char *path = after->gl_pathv[i];
        struct stat status;
        if (count && strcmp(paths[count - 1], path) == 0)
            continue;
        if (before->gl_pathc &&
            bsearch(&path, before->gl_pathv, before->gl_pathc, sizeof path, by_name))
            continue;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            paths[count++] = path;
    }
    return count;
}
