/* The library is told of three cores on any machine, so a staged copy always has two workers. */
#include <sched.h>

enum {
    CORES = 3
};

__attribute__((visibility("default"))) int sched_getaffinity(pid_t pid, size_t cpusetsize,
                                                             cpu_set_t *cpuset)
{
    (void)pid;
    CPU_ZERO_S(cpusetsize, cpuset);
    for (size_t core = 0; core < CORES; core++)
        CPU_SET_S(core, cpusetsize, cpuset);
    return 0;
}
