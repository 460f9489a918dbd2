#include "base/cores.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number in a column of the file's first line. 0 for "max", -1, or no such file. */
static unsigned long read_number(const char *folder, const char *name, int column)
{
    char text[PATH_MAX + 32];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const char *at = fgets(text, sizeof text, file);
    fclose(file);
    if (at && column)
        at = strchr(at, ' ');
    long number = at ? strtol(at, NULL, 10) : 0;
    return number > 0 ? (unsigned long)number : 0;
}

static unsigned long quota_of(const char *folder, bool is_unified)
{
    unsigned long quota = read_number(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    unsigned long period = is_unified ? read_number(folder, "cpu.max", 1)
                                      : read_number(folder, "cpu.cfs_period_us", 0);
    return quota && period ? quota / period : UINT_MAX;
}

/* A container sees its own group at the top, whatever its path, so the walk goes up to there. */
static unsigned least_on_path(const char *mount, const char *controllers, const char *group)
{
    char folder[PATH_MAX];
    size_t top = strlen(mount) + 1 + strlen(controllers);
    unsigned long least = UINT_MAX;
    if (snprintf(folder, sizeof folder, "%s/%s%s", mount, controllers, group) >= PATH_MAX)
        return UINT_MAX;
    for (char *slash = strchr(folder, '\0'); slash; slash = strrchr(folder + top, '/')) {
        *slash = '\0';
        unsigned long cores = quota_of(folder, !*controllers);
        least = cores < least ? cores : least;
    }
    return (unsigned)least;
}

unsigned cores_in_quota(const char *membership, const char *mount)
{
    unsigned least = UINT_MAX;
    FILE *file = fopen(membership, "re");
    if (!file)
        return least;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        unsigned cores = group && (!*controllers || strstr(controllers, "cpu"))
                             ? least_on_path(mount, controllers, group)
                             : UINT_MAX;
        least = cores < least ? cores : least;
    }
    fclose(file);
    return least;
}

unsigned cores_usable(struct core_set *cores)
{
    static atomic_uint quota; /* plus one, once it has been read */
    int saved = errno;
    if (!quota) {
        unsigned allowed = cores_in_quota("/proc/self/cgroup", "/sys/fs/cgroup");
        quota = (allowed < CORES_MAX ? allowed : CORES_MAX) + 1;
    }
    unsigned count = 0;
    if (sched_getaffinity(0, sizeof *cores, cores->parts) == 0)
        count = (unsigned)CPU_COUNT_S(sizeof *cores, cores->parts);
    errno = saved;
    return count < quota - 1 ? count : quota - 1;
}
