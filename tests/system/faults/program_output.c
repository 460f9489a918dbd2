#include "program_output.h"

#include "harness/scratch.h"

const struct workload_row workloads[] = {
#define WORKLOAD(name, call) {#name, call},
#include "workloads.def"
#undef WORKLOAD
};
const int workload_count = COUNT(workloads);

struct child run_program(struct faults_run run)
{
    struct launch_spec launch = {
        .arguments = {build_path("tests/faults/faults_program"), run.command, run.workload},
        .preloads = {run.library ? run.library : LIBRARY},
        .libraries = {run.driver ? run.driver : SIM_DRIVER},
        .seconds = RUN_SECONDS};
    memcpy(launch.variables, run.variables, sizeof run.variables);
    const char *name = run.workload ? run.workload : run.command;
    if (strstr(name, "batched")) {
        launch_set(&launch, "ASYNCFILL_BATCHING=1");
        launch_set(&launch, "ASYNCFILL_BATCH_AFTER=0");
        launch_set(&launch, "ASYNCFILL_BATCH_DELAY=1000000"); /* so that trials repeat */
    }
    if (strstr(name, "staged")) {
        launch_set(&launch, "ASYNCFILL_STAGING_FROM=4K");
        launch_set(&launch, "ASYNCFILL_STAGING_MAX=32K");
    }
    if (strstr(name, "bounced"))
        launch_set(&launch, "ASYNCFILL_BOUNCE_MAX=2K");
    if (run.records)
        launch_set(&launch, "ASYNCFILL_OUTPUT=record");
    return run_to_success(&launch);
}

Suite *faults_suite(const char *name, TCase **tests)
{
    Suite *suite = suite_create(name);
    *tests = add_case(suite, name, 2 * RUN_SECONDS);
    use_scratch_folders(*tests);
    return suite;
}
