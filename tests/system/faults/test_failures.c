/* Whatever fails that the library does for itself, the program gets the right result. */
#include "program_output.h"

#define QUIET "ASYNCFILL_LOG=quiet"

/* workloads.def describes the first. */
static const struct faults_run settings[] = {
    {.variables = {QUIET, "ASYNCFILL_MODE=overlap", "ASYNCFILL_SKIP_SYNCS=1"}},
    {.variables = {QUIET, "ASYNCFILL_MODE=safe", "SIM_LATE_SOURCE=1", "FAILURE=999"}},
    {.variables = {QUIET, "ASYNCFILL_MODE=force", "ASYNCFILL_ENGINE=kernel", "SIM_POLICY=newest",
                   "FAILURE=400"}},
};

static const char *sweep(const char *command, struct faults_run run, int workload)
{
    run.command = command;
    run.workload = workloads[workload].name;
    return run_program(run).out;
}

START_TEST(each_driver_call_may_fail)
{
    const char *failed = sweep("fail-driver", settings[_i / workload_count], _i % workload_count);
    ASSERT_HOLDS(failed, "at cu");
    if (_i < workload_count && test_stride() == 1)
        ck_assert_msg(strstr(failed, workloads[_i].own_call), "%s never led to %s",
                      workloads[_i].name, workloads[_i].own_call);
}

START_TEST(each_host_allocation_may_fail)
{
    struct faults_run run = settings[_i / workload_count];
    run.library = "tests/faults/libasyncfill.so";
    run.records = _i < workload_count;
    run.variables[VARIABLES_MAX - 1] = "STRIDE=1";
    const char *failed = sweep("fail-host", run, _i % workload_count);
    ASSERT_HOLDS(failed, "at malloc");
    ASSERT_HOLDS(failed, "at calloc");
    ck_assert(!run.records || strstr(failed, "at mmap"));
    if (strstr(workloads[_i % workload_count].name, "staged")) {
        ASSERT_HOLDS(failed, "at mmap");
        ASSERT_HOLDS(failed, "at pthread_create");
    }
}

START_TEST(each_kernel_may_fault)
{
    const char *failed = sweep("fault", settings[_i / workload_count], _i % workload_count);
    ASSERT_HOLDS(failed, "at a fault");
}

Suite *test_suite(void)
{
    TCase *tests = NULL;
    Suite *suite = faults_suite("failures", &tests);
    tcase_add_loop_test(tests, each_driver_call_may_fail, 0, COUNT(settings) * workload_count);
    tcase_add_loop_test(tests, each_host_allocation_may_fail, 0, 2 * workload_count);
    tcase_add_loop_test(tests, each_kernel_may_fault, 0, 2 * workload_count);
    return suite;
}
