/* How much processor time the process's control groups allow it. */
#ifndef ASYNCFILL_BASE_CORES_H
#define ASYNCFILL_BASE_CORES_H

/* The least quota of any group that holds the process, in whole cores; UINT_MAX if there is none.
 * `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
unsigned cores_in_quota(const char *membership, const char *mount);

#endif
