/* The library has no symbols, so function and file patterns are turned into address ranges. */
#include "common/path.h"
#include "report/commands.h"
#include "report/suppress.h"

#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

struct code_range {
    uint64_t begin, end;
};

struct match {
    const struct pattern *pattern;
    LIST(struct code_range) ranges; /* in the binary being searched */
    bool found;
};

struct pattern_search {
    LIST(struct match) matches;
    FILE *out;
};

static void write_kind(FILE *out, const struct pattern *pattern)
{
    if (pattern->finding != FINDING_COUNT)
        fprintf(out, "kind:%s ", finding_rows[pattern->finding].key);
}

static void write_range(FILE *out, const struct pattern *pattern, const char *module,
                        const char *id, struct code_range range)
{
    write_kind(out, pattern);
    fprintf(out, "range:%s%s%s:%" PRIx64 "-%" PRIx64 "\n", module ? module : "", module ? "/" : "",
            id, range.begin, range.end);
}

static void visit(void *state, uint64_t begin, uint64_t end, const struct frame *frame)
{
    struct pattern_search *search = state;
    for (size_t i = 0; i < search->matches.count; i++) {
        struct match *match = &search->matches.items[i];
        if (suppress_frame_matches(match->pattern, frame))
            *LIST_ADD(match->ranges) = (struct code_range){begin, end};
    }
}

static int by_begin(const void *a, const void *b)
{
    return ORDER(((const struct code_range *)a)->begin, ((const struct code_range *)b)->begin);
}

/* The name lets the library notice a rebuilt module. */
static const char *name_as_glob(const char *path)
{
    char *name = pool_format("%s", name_of_file(path));
    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._-+", *at))
            *at = '?';
    return name;
}

static void write_merged(FILE *out, struct match *match, const struct binary *binary)
{
    LIST_SORT(match->ranges, by_begin);
    for (size_t i = 0; i < match->ranges.count;) {
        struct code_range range = match->ranges.items[i];
        for (; i < match->ranges.count && match->ranges.items[i].begin <= range.end; i++)
            if (match->ranges.items[i].end > range.end)
                range.end = match->ranges.items[i].end;
        write_range(out, match->pattern, name_as_glob(binary->path), binary->id, range);
        match->found = true;
    }
    match->ranges.items = NULL;
    match->ranges.count = 0;
}

static bool search_binary(struct pattern_search *search, const char *path)
{
    struct binary *binary = binary_open(path);
    if (!binary)
        return false;
    debug_visit_code(binary, visit, search);
    for (size_t i = 0; i < search->matches.count; i++)
        write_merged(search->out, &search->matches.items[i], binary);
    return true;
}

/* The system's loader knows best where a program's libraries are. */
static FILE *list_libraries(const char *program)
{
    FILE *list = tmpfile();
    if (!list)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(list), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *argv[] = {"ldd", "--", (char *)program, NULL};
    pid_t child = 0;
    if (posix_spawnp(&child, argv[0], &actions, NULL, argv, environ) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    rewind(list);
    return list;
}

static void search_libraries(struct pattern_search *search, const char *program)
{
    FILE *list = list_libraries(program);
    char line[2 * RECORD_TEXT_MAX];
    while (list && fgets(line, sizeof line, list)) {
        char *arrow = strstr(line, " => ");
        char *address = strrchr(line, '(');
        if (!arrow || !address || address < arrow + strlen(" => x"))
            continue;
        address[-1] = '\0';
        if (!name_starts(name_of_file(arrow), "libc.so.")) /* its debug file is large, and idle */
            search_binary(search, arrow + strlen(" => "));
    }
    if (list)
        fclose(list);
}

static void classify(struct pattern_search *search, const struct pattern *pattern)
{
    if (pattern->field == FIELD_FUNCTION || pattern->field == FIELD_FILE) {
        LIST_ADD(search->matches)->pattern = pattern;
    } else if (pattern->field == FIELD_RANGE) {
        write_range(search->out, pattern, pattern->module, pattern->text,
                    (struct code_range){pattern->begin, pattern->end});
    } else {
        write_kind(search->out, pattern);
        fprintf(search->out, "%s%s\n", pattern->text ? "module:" : "",
                pattern->text ? pattern->text : "");
    }
}

static bool resolve(struct pattern_search *search, const char *suppressions, const char *program)
{
    if (!search->matches.count)
        return true;
    if (!search_binary(search, program)) {
        log_line("cannot look for functions and files in %s: it is missing, or not an ELF file",
                 pool_printable(program));
        return false;
    }
    search_libraries(search, program);
    for (size_t i = 0; i < search->matches.count; i++) {
        const struct pattern *pattern = search->matches.items[i].pattern;
        if (!search->matches.items[i].found)
            log_line(
                "%s: line %u: \"%s\" matches nothing in %s or its libraries, so it excludes "
                "nothing; behind a launcher, run `asyncfill exclude` on the real program first",
                pool_printable(suppressions), pattern->number, pool_printable(pattern->text),
                pool_printable(program));
    }
    return true;
}

/* Arguments in the wrong order must not cost the user a file. */
static const char *check_output(const char *output, const char *suppressions)
{
    struct stat old;
    struct stat patterns;
    if (stat(output, &old) != 0 || !S_ISREG(old.st_mode))
        return NULL;
    if (stat(suppressions, &patterns) == 0 && old.st_dev == patterns.st_dev &&
        old.st_ino == patterns.st_ino)
        return "it holds the patterns, and would be lost";
    char start[SELFMAG] = "";
    FILE *file = fopen(output, "re");
    bool is_program =
        file && fread(start, sizeof start, 1, file) == 1 && memcmp(start, ELFMAG, SELFMAG) == 0;
    if (file)
        fclose(file);
    return is_program ? "it is a program or a library, and would be lost" : NULL;
}

static const char *save(const char *output, const char *text, size_t size)
{
    FILE *file = fopen(output, "we");
    if (!file)
        return strerror(errno);
    bool written = fwrite(text, 1, size, file) == size;
    if (fclose(file) == 0 && written)
        return NULL;
    /* A cut file would exclude too little without a word; a missing one excludes everything. */
    const char *problem = strerror(errno);
    struct stat status;
    if (lstat(output, &status) == 0 && S_ISREG(status.st_mode))
        unlink(output);
    return problem;
}

/* The old file stays until the new one is known, since an empty one would exclude nothing. */
static bool write_exclusions(const char *suppressions, const char *program, const char *output)
{
    const struct patterns *patterns = suppress_load(suppressions);
    if (!patterns)
        return false;
    char *text = NULL;
    size_t size = 0;
    bool resolved = false;
    const char *problem = check_output(output, suppressions);
    struct pattern_search search = {.out = problem ? NULL : open_memstream(&text, &size)};
    if (search.out) {
        for (size_t i = 0; i < patterns->count; i++)
            classify(&search, &patterns->items[i]);
        const char *path = path_find_program(program);
        resolved = resolve(&search, suppressions, path ? path : program);
    }
    if (!problem && (!search.out || fclose(search.out) != 0))
        problem = strerror(errno);
    if (!problem && resolved)
        problem = save(output, text, size);
    if (problem)
        log_line("cannot write %s: %s", pool_printable(output), problem);
    free(text);
    return resolved && !problem;
}

bool report_write_exclusions(const char *suppressions, const char *program, const char *output)
{
    const void *mark = pool_mark(); /* a program started later must not inherit the open files */
    bool written = write_exclusions(suppressions, program, output);
    pool_release_to(mark);
    return written;
}
