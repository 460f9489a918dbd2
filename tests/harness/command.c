#include "harness/launch.h"

#include <inttypes.h>
#include <libgen.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Formats the calling function's variable arguments into `text`. */
#define FORMAT_ARGUMENTS(text, pattern)                 \
    do {                                                \
        va_list arguments;                              \
        va_start(arguments, pattern);                   \
        if (vasprintf(&(text), pattern, arguments) < 0) \
            abort();                                    \
        va_end(arguments);                              \
    } while (0)

static const char *build_root;

/* build_path would bring a suite's main() with it. Our callers are all in tests/bin. */
static void find_build_root(void)
{
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        abort();
    build_root = dirname(dirname(dirname(path)));
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    FORMAT_ARGUMENTS(text, pattern);
    return text;
}

static char **end_of(char *words[])
{
    size_t count = 0;
    while (words[count])
        count++;
    if (count == COMMAND_WORDS_MAX)
        abort();
    return &words[count];
}

struct command command_start(const char *pattern, ...)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_build_root);
    char *name = NULL;
    FORMAT_ARGUMENTS(name, pattern);
    struct command command = {.arguments = {format("%s/tests/programs/bin/%s", build_root, name)}};
    free(name);
    return command;
}

void command_add(struct command *command, const char *pattern, ...)
{
    FORMAT_ARGUMENTS(*end_of(command->arguments), pattern);
}

void command_set(struct command *command, const char *pattern, ...)
{
    FORMAT_ARGUMENTS(*end_of(command->variables), pattern);
}

void command_preload(struct command *command, const char *mode, const char *dropped_rule)
{
    command_set(command, "LD_PRELOAD=%s/%s/libasyncfill.so", build_root,
                dropped_rule ? "tests/droppable" : "lib");
    command_set(command, "ASYNCFILL_MODE=%s", mode);
    if (!dropped_rule)
        return;
    command_set(command, "DROP_RULE=%s", dropped_rule);
    command_set(command, "SIM_DEADLOCK_MS=200"); /* deadlocks are expected */
}

void command_simulate(struct command *command, const char *policy, uint64_t seed)
{
    command_set(command, "LD_LIBRARY_PATH=%s/tests/sim", build_root);
    command_set(command, "SIM_POLICY=%s", policy);
    command_set(command, "SIM_SEED=%" PRIu64, seed);
}

struct child command_run(const struct command *command, unsigned seconds)
{
    return child_run((const char *const *)command->arguments,
                     (const char *const *)command->variables, seconds);
}

static void print_word(const char *text, FILE *file)
{
    for (; *text; text++) {
        if (strchr(" \t!\"#$&'()*;<>?[\\]`{|}~", *text))
            fputc('\\', file);
        fputc(*text, file);
    }
}

void command_print(const struct command *command, FILE *file)
{
    for (char *const *variable = command->variables; *variable; variable++) {
        print_word(*variable, file);
        fputc(' ', file);
    }
    for (char *const *argument = command->arguments; *argument; argument++) {
        print_word(*argument, file);
        fputc(argument[1] ? ' ' : '\n', file);
    }
}

void command_free(struct command *command)
{
    for (size_t i = 0; i < COMMAND_WORDS_MAX; i++) {
        free(command->arguments[i]);
        free(command->variables[i]);
    }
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
