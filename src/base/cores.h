/* The processors that the affinity mask and the process's control groups allow it. */
#ifndef ASYNCFILL_BASE_CORES_H
#define ASYNCFILL_BASE_CORES_H

#include <sched.h>

enum {
    CORES_MAX = 8192
};

struct core_set {
    cpu_set_t parts[CORES_MAX / CPU_SETSIZE];
};

/* How many cores the calling thread may use at once, and which. Keeps errno. */
unsigned cores_usable(struct core_set *cores);

/* The least quota of any group that holds the process, in whole cores; UINT_MAX if there is none.
 * `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
unsigned cores_in_quota(const char *membership, const char *mount);

#endif
