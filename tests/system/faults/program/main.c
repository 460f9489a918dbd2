#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void run_once(const struct fault_workload *workload)
{
    workload->run();
}

static const struct {
    const char *name;
    void (*run)(void);
    void (*run_workload)(const struct fault_workload *workload);
} commands[] = {
    {"run", NULL, run_once},
    {"fail-driver", NULL, fail_each_driver_call},
    {"fail-host", NULL, fail_each_allocation},
    {"fault", NULL, fault_each_kernel},
    {"interleave", NULL, interleave_at_each_call},
    {"stress-shared", stress_shared, NULL},
    {"stress-separate", stress_separate, NULL},
    {"stress-mixed", stress_mixed, NULL},
    {"stress-staged", stress_staged, NULL},
    {"soak", soak, NULL},
    {"soak-sizes", soak_sizes, NULL},
    {"exec", exec_with_work_pending, NULL},
    {"fork", fork_among_threads, NULL},
    {"exit", exit_among_threads, NULL},
    {"fork-staged", fork_among_staged_copies, NULL},
    {"exit-staged", exit_among_staged_copies, NULL},
    {"end-staged", end_after_staged_copies, NULL},
    {"reset-staged", reset_among_staged_copies, NULL},
    {"exit-faulted", exit_after_a_fault, NULL},
};

static const struct fault_workload *workload_named(const char *name)
{
    const struct fault_workload *const lists[] = {workloads, races, NULL};
    for (size_t i = 0; lists[i]; i++)
        for (const struct fault_workload *workload = lists[i]; workload->name; workload++)
            if (strcmp(workload->name, name) == 0)
                return workload;
    fail("no workload is called %s", name);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    gpu_register();
    for (size_t i = 0; i < COUNT(commands); i++) {
        if (argc != (commands[i].run ? 2 : 3) || strcmp(argv[1], commands[i].name) != 0)
            continue;
        if (commands[i].run)
            commands[i].run();
        else
            commands[i].run_workload(workload_named(argv[2]));
        return EXIT_SUCCESS;
    }
    fail("usage: faults_program COMMAND [WORKLOAD]; main.c lists the commands");
}
