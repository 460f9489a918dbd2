#include "records.h"

#include "harness/scratch.h"

#include <fcntl.h>
#include <unistd.h>

Suite *report_suite(const char *name, TCase **tests)
{
    Suite *suite = suite_create(name);
    *tests = add_case(suite, name, 600);
    use_scratch_folders(*tests);
    tcase_add_checked_fixture(*tests, NULL, pool_release);
    return suite;
}

const char *program(const char *name)
{
    return build_path(pool_format("tests/report/%s", name));
}

int record(const char *const argv[], const char *const env[])
{
    struct launch_spec launch = {
        .variables = {"ASYNCFILL_OUTPUT=run.rec", "ASYNCFILL_MODE=observe"},
        .preloads = {LIBRARY},
        .libraries = {SIM_DRIVER}};
    while (*argv)
        launch_add(&launch, "%s", *argv++);
    while (env && *env)
        launch_set(&launch, "%s", *env++);
    struct child child = run_child(&launch);
    if (child.status)
        fputs(child.err, stderr);
    return child.status;
}

struct child command(const char *const arguments[])
{
    struct launch_spec launch = {.arguments = {build_path("bin/asyncfill")}};
    while (*arguments)
        launch_add(&launch, "%s", *arguments++);
    return run_child(&launch);
}

static void release_json(void *json)
{
    json_decref(json);
}

json_t *command_json(const char *const arguments[])
{
    struct child child = command(arguments);
    ck_assert_msg(child.status == 0, "%s", child.err);
    json_error_t error;
    json_t *json = json_loads(child.out, JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(json, "line %d: %s", error.line, error.text);
    pool_defer(release_json, json);
    return json;
}

int line_of(const char *source, const char *tag)
{
    const char *text = read_file(program(source), NULL);
    const char *found = strstr(text, pool_format("@%s ", tag));
    found = found ? found : strstr(text, pool_format("@%s\n", tag));
    ck_assert_msg(found, "no @%s", tag);
    int line = 1;
    for (; text < found; text++)
        line += *text == '\n';
    return line;
}

json_t *site_on_line(json_t *report, int line)
{
    json_t *site = NULL;
    for (size_t i = 0; (site = item_at(report, "sites", i)); i++)
        if (count_at(site, "line") == line && !finding_of(site, "module-load"))
            break;
    return site;
}

json_t *site_tagged(json_t *report, const char *tag)
{
    return site_on_line(report, line_of("legacy.c", tag));
}

json_t *finding_of(json_t *site, const char *kind)
{
    json_t *finding = NULL;
    for (size_t i = 0; (finding = item_at(site, "findings", i)); i++)
        if (strcmp(text_at(finding, "kind"), kind) == 0)
            break;
    return finding;
}

const char *text_at(json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_int_t count_at(json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

json_t *item_at(json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

char *read_file(const char *path, size_t *size)
{
    int file = open(path, O_RDONLY);
    ck_assert_msg(file >= 0, "cannot open %s", path);
    size_t length = (size_t)lseek(file, 0, SEEK_END);
    char *data = pool_zeroed(length + 1, 1);
    ck_assert(pread(file, data, length, 0) == (ssize_t)length && close(file) == 0);
    if (size)
        *size = length;
    return data;
}

void write_file(const char *path, const void *data, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    ck_assert(file >= 0 && write(file, data, size) == (ssize_t)size && close(file) == 0);
}

void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

void copy_file(const char *from, const char *to)
{
    size_t size = 0;
    const char *data = read_file(from, &size);
    write_file(to, data, size);
}
