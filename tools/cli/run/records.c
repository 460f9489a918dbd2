#include "run/records.h"

#include "base/options.h"
#include "run/scratch.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A % in a folder's name must not be taken for a placeholder. */
static const char *literal_output(const char *path)
{
    const char *output = "";
    for (const char *mark; (mark = strchr(path, '%')); path = mark + 1)
        output = pool_format("%s%.*s%%%%", output, (int)(mark - path), path);
    return pool_format("%s%s", output, path);
}

static bool is_absolute(const char *output)
{
    if (strncmp(output, "%q{", 3) == 0)
        output = getenv(pool_format("%.*s", (int)strcspn(output + 3, "}"), output + 3));
    return !output || *output == '/'; /* a launcher may set the variable later */
}

const char *records_output(void)
{
    const char *given = option_values[OPTION_OUTPUT].text;
    if (!*given)
        return literal_output(scratch_path(""));
    /* The program may change its folder before its first CUDA call. */
    char *here = is_absolute(given) ? NULL : getcwd(NULL, 0);
    const char *output = here ? pool_format("%s/%s", literal_output(here), given) : given;
    free(here);
    return output;
}

static const char *literal_glob(const char *text, size_t length)
{
    const char *pattern = "";
    for (; length--; text++)
        pattern = pool_format("%s%s%c", pattern, strchr("*?[\\", *text) ? "\\" : "", *text);
    return pattern;
}

/* A variable that holds a path is taken as ours has it. Any other may differ between ranks. */
static const char *variable_glob(const char *name, size_t length)
{
    const char *value = getenv(pool_format("%.*s", (int)length, name));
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
        pattern = pool_format("%s%s", pattern, piece);
    }
    return pattern;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

struct words records_list(const char *output)
{
    /* The name itself; with the suffix for a name that was taken; and inside a folder. */
    static const char *const endings[] = {"", ".[0-9]*", "/asyncfill.*.rec*"};
    const char *pattern = output_glob(output);
    glob_t found = {0};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        glob(pool_format("%s%s", pattern, endings[i]), GLOB_NOSORT | (i ? GLOB_APPEND : 0), NULL,
             &found);
    struct words paths = {0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        *LIST_ADD(paths) = pool_format("%s", found.gl_pathv[i]);
    globfree(&found);
    LIST_SORT(paths, by_name);
    return paths;
}

struct words records_added(const char *output, struct words before)
{
    struct words after = records_list(output);
    struct words added = {0};
    for (size_t i = 0; i < after.count; i++) {
        char *path = after.items[i];
        struct stat status;
        if (i && strcmp(after.items[i - 1], path) == 0)
            continue;
        if (before.count && bsearch(&path, before.items, before.count, sizeof path, by_name))
            continue;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
            *LIST_ADD(added) = path;
    }
    return added;
}
