#include "harness/launch.h"

#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 100
};

static const char *root;

static void find_root(void)
{
    static char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        abort();
    root = dirname(dirname(dirname(path)));
}

const char *build_root(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_root);
    return root;
}

size_t count_from(const char *variable, size_t if_unset)
{
    const char *text = getenv(variable);
    if (!text)
        return if_unset;
    char *end = NULL;
    size_t value = strtoul(text, &end, 0);
    if (end == text || *end || strchr(text, '-')) {
        fprintf(stderr, "%s is not a count\n", variable);
        exit(EXIT_FAILURE);
    }
    return value;
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, pattern);
    if (vasprintf(&text, pattern, values) < 0)
        abort();
    va_end(values);
    return text;
}

/* Puts a word after the last in a list of `most`. */
__attribute__((format(printf, 4, 0))) static void append(struct launch_spec *launch,
                                                         const char *words[], size_t most,
                                                         const char *pattern, va_list values)
{
    size_t count = most;
    while (count && !words[count - 1])
        count--;
    char *text = launch->text + launch->text_used;
    size_t room = sizeof launch->text - launch->text_used;
    size_t length = (size_t)vsnprintf(text, room, pattern, values);
    if (count == most || length >= room) {
        fputs("a command line has outgrown the limits in launch.h\n", stderr);
        abort();
    }
    launch->text_used += length + 1;
    words[count] = text;
}

void launch_add(struct launch_spec *launch, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    append(launch, launch->arguments, LAUNCH_ARGUMENTS_MAX, pattern, values);
    va_end(values);
}

void launch_set(struct launch_spec *launch, const char *pattern, ...)
{
    va_list values;
    va_start(values, pattern);
    append(launch, launch->variables, LAUNCH_VARIABLES_MAX, pattern, values);
    va_end(values);
}

void launch_preload(struct launch_spec *launch, const char *mode, const char *dropped_rule)
{
    launch->preloads[0] = dropped_rule ? "tests/droppable/libasyncfill.so" : LIBRARY;
    launch_set(launch, "ASYNCFILL_MODE=%s", mode);
    if (!dropped_rule)
        return;
    launch_set(launch, "DROP_RULE=%s", dropped_rule);
    launch_set(launch, "SIM_DEADLOCK_MS=200"); /* deadlocks are expected */
}

void launch_simulate(struct launch_spec *launch, const char *policy, uint64_t seed)
{
    launch->libraries[0] = SIM_DRIVER;
    launch_set(launch, "SIM_POLICY=%s", policy);
    launch_set(launch, "SIM_SEED=%" PRIu64, seed);
}

static char *path_variable(const char *name, const char *const paths[2])
{
    if (paths[1])
        return format("%s=%s/%s:%s/%s", name, build_root(), paths[0], build_root(), paths[1]);
    return paths[0] ? format("%s=%s/%s", name, build_root(), paths[0]) : NULL;
}

static void print_word(const char *word, char end, FILE *file)
{
    if (!word)
        return;
    for (; *word; word++) {
        if (strchr(" \t!\"#$&'()*;<>?[\\]`{|}~", *word))
            fputc('\\', file);
        fputc(*word, file);
    }
    fputc(end, file);
}

void launch_print(const struct launch_spec *launch, FILE *file)
{
    char *preloads = path_variable("LD_PRELOAD", launch->preloads);
    char *libraries = path_variable("LD_LIBRARY_PATH", launch->libraries);
    print_word(preloads, ' ', file);
    print_word(libraries, ' ', file);
    for (size_t i = 0; i < LAUNCH_VARIABLES_MAX; i++)
        print_word(launch->variables[i], ' ', file);
    for (const char *const *argument = launch->arguments; *argument; argument++)
        print_word(*argument, argument[1] ? ' ' : '\n', file);
    free(preloads);
    free(libraries);
}

static void put(const char *variable)
{
    if (variable)
        putenv((char *)variable);
}

static _Noreturn void become(const struct launch_spec *launch, const char *preloads,
                             const char *libraries)
{
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "ASYNCFILL_", 10) != 0 && strncmp(*entry, "LD_PRELOAD=", 11) != 0)
            *kept++ = *entry;
    *kept = NULL;
    put(preloads);
    put(libraries);
    for (size_t i = 0; i < LAUNCH_VARIABLES_MAX; i++)
        put(launch->variables[i]);
    /* Check's own setting for slow machines, which may have a fraction. The alarm survives exec. */
    const char *slowness = getenv("CK_TIMEOUT_MULTIPLIER");
    unsigned factor = slowness ? (unsigned)strtoul(slowness, NULL, 10) : 0;
    alarm((launch->seconds ? launch->seconds : DEFAULT_SECONDS) * (factor ? factor : 1));
    execvp(launch->arguments[0], (char *const *)launch->arguments);
    perror(launch->arguments[0]);
    _exit(127);
}

static char *read_and_close(FILE *file)
{
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    char *text = calloc(size + 1, 1);
    rewind(file);
    if (!text || fread(text, 1, size, file) != size)
        abort();
    fclose(file);
    return text;
}

struct child launch_run(const struct launch_spec *launch)
{
    char *preloads = path_variable("LD_PRELOAD", launch->preloads);
    char *libraries = path_variable("LD_LIBRARY_PATH", launch->libraries);
    FILE *out = tmpfile();
    FILE *err = tmpfile();
    if (!out || !err)
        abort();
    pid_t pid = fork();
    if (pid == 0) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        become(launch, preloads, libraries);
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        abort();
    free(preloads);
    free(libraries);
    return (struct child){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
        .timed_out = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM,
        .out = read_and_close(out),
        .err = read_and_close(err),
    };
}

void child_free(struct child *child)
{
    free(child->out);
    free(child->err);
}

void in_parallel(unsigned threads, void *(*function)(void *), void *argument)
{
    pthread_t *handles = calloc(threads, sizeof *handles);
    for (unsigned i = 0; i < threads; i++)
        if (!handles || pthread_create(&handles[i], NULL, function, argument) != 0)
            abort();
    for (unsigned i = 0; i < threads; i++)
        pthread_join(handles[i], NULL);
    free(handles);
}
