#include "harness/suite.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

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

static void set_environment(const char *const env[])
{
    char **kept = environ;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "ASYNCFILL_", 10) != 0 && strncmp(*entry, "LD_PRELOAD=", 11) != 0)
            *kept++ = *entry;
    *kept = NULL;
    for (; env && *env; env++)
        putenv((char *)*env);
}

/* Check's own setting for slow machines and emulators. */
static unsigned slowness(void)
{
    const char *text = getenv("CK_TIMEOUT_MULTIPLIER");
    unsigned factor = text ? (unsigned)strtoul(text, NULL, 10) : 0;
    return factor ? factor : 1;
}

struct child child_run(const char *const argv[], const char *const env[], unsigned seconds)
{
    FILE *out = tmpfile();
    FILE *err = tmpfile();
    if (!out || !err)
        abort();
    pid_t pid = fork();
    if (pid == 0) {
        dup2(fileno(out), STDOUT_FILENO);
        dup2(fileno(err), STDERR_FILENO);
        set_environment(env);
        alarm(seconds * slowness()); /* survives exec */
        execvp(argv[0], (char *const *)argv);
        perror(argv[0]);
        _exit(127);
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        abort();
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
