/* TRIAL=N repeats one trial, in this process. STRIDE=N makes only every Nth. */
#include "program.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIAL_SECONDS = 20,
    FAILURES_MAX = 8,
    SITES_MAX = 128,
    POINTS_PER_SITE = 4
};

static _Thread_local unsigned points_left;
static _Thread_local bool paused;
static bool thinned;

static bool is_worn_out(const char *what, const void *site)
{
    static struct seen {
        const char *what;
        const void *site;
        unsigned count;
    } seen[SITES_MAX];
    for (struct seen *at = seen; at < seen + SITES_MAX; at++) {
        if (!at->count)
            *at = (struct seen){what, site, 0};
        if (at->what == what && at->site == site)
            return ++at->count > POINTS_PER_SITE;
    }
    return false;
}

bool sweep_is_due(const char *what, const void *site)
{
    if ((paused && site) || !points_left || (thinned && is_worn_out(what, site)) || --points_left)
        return false;
    printf("at %s\n", what);
    return true;
}

bool sweep_was_reached(void)
{
    return points_left == 0;
}

void sweep_pause(void)
{
    paused = true;
}

void sweep_resume(void)
{
    paused = false;
}

void sweep_thin_out(void)
{
    thinned = true;
}

/* The library forwards the program's calls from one place, except on its fast paths. Making a
 * context, which it never does for itself, gives that away. */
bool is_own_call(const char *symbol, const void *caller)
{
    static const void *_Atomic forwarder;
    Dl_info object;
    if (!dladdr(caller, &object) || !strstr(object.dli_fname, "/libasyncfill.so"))
        return false;
    if (strcmp(symbol, "cuInit") == 0 || strcmp(symbol, "cuDevicePrimaryCtxRetain") == 0 ||
        strncmp(symbol, "cuCtxCreate", strlen("cuCtxCreate")) == 0)
        forwarder = caller;
    return caller != forwarder && strcmp(symbol, call_in_progress()) != 0;
}

static unsigned number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? (unsigned)strtoul(text, NULL, 10) : 0;
}

static int in_child(const struct fault_workload *workload,
                    int (*trial)(const struct fault_workload *, unsigned), unsigned nth)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(TRIAL_SECONDS);
        points_left = nth;
        _exit(trial(workload, nth));
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        fail("cannot run a trial");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void sweep(const struct fault_workload *workload,
           int (*trial)(const struct fault_workload *workload, unsigned nth))
{
    points_left = number_in("TRIAL");
    if (points_left)
        exit(trial(workload, points_left));
    unsigned stride = number_in("STRIDE") ? number_in("STRIDE") : 1;
    unsigned failures = 0;
    for (unsigned nth = 1; failures < FAILURES_MAX; nth += stride) {
        int status = in_child(workload, trial, nth);
        if (status == EXIT_NOT_REACHED)
            break;
        if (status != 0)
            fprintf(stderr, "TRIAL=%u ended with status %d\n", nth, status);
        failures += status != 0;
    }
    if (failures)
        exit(EXIT_FAILURE);
}
