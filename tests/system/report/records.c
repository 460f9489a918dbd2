#include "records.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SECONDS = 100
};

static char *root;

static void make_root(void)
{
    root = mkdtemp(pool_format("/tmp/asyncfill-report-XXXXXX"));
    ck_assert_ptr_nonnull(root);
}

static void remove_root(void)
{
    struct child child = child_run(WORDS("rm", "-rf", root), NULL, SECONDS);
    child_free(&child);
}

static void enter_folder(void)
{
    ck_assert_int_eq(chdir(mkdtemp(pool_format("%s/XXXXXX", root))), 0);
}

Suite *harness_suite(const char *name, TCase **tests)
{
    Suite *suite = suite_create(name);
    *tests = tcase_create(name);
    tcase_set_timeout(*tests, 6 * SECONDS);
    tcase_add_unchecked_fixture(*tests, make_root, remove_root);
    tcase_add_checked_fixture(*tests, enter_folder, pool_release);
    suite_add_tcase(suite, *tests);
    return suite;
}

const char *program(const char *name)
{
    return build_path(pool_format("tests/report/%s", name));
}

static struct child kept(struct child child)
{
    pool_defer(free, child.out);
    pool_defer(free, child.err);
    return child;
}

int record(const char *const argv[], const char *const env[])
{
    LIST(const char *) all = {0};
    *LIST_ADD(all) = build_variable("LD_LIBRARY_PATH", "tests/sim");
    *LIST_ADD(all) = build_variable("LD_PRELOAD", "lib/libasyncfill.so");
    *LIST_ADD(all) = "ASYNCFILL_OUTPUT=run.rec";
    *LIST_ADD(all) = "ASYNCFILL_MODE=observe";
    for (; env && *env; env++)
        *LIST_ADD(all) = *env;
    *LIST_ADD(all) = NULL;
    struct child child = kept(child_run(argv, all.items, SECONDS));
    if (child.status)
        fputs(child.err, stderr);
    return child.status;
}

struct child command(const char *const arguments[])
{
    LIST(const char *) argv = {0};
    *LIST_ADD(argv) = build_path("bin/asyncfill");
    do
        *LIST_ADD(argv) = *arguments;
    while (*arguments++);
    return kept(child_run(argv.items, NULL, SECONDS));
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
