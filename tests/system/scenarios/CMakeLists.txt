add_library(scenario_table STATIC table.c)
target_include_directories(scenario_table PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(scenario_table PUBLIC asyncfill_strict PRIVATE asyncfill_cuda_headers)

set(sources addresses advice any_call batched_errors batched_lifetimes batched_runs borrowing
            bounced_copies capture common constant_uploads errors fast_paths frees held_calls
            held_download held_threads host_copies in_flight interleavings lifetime main paying
            pinned quiet readbacks releases retired rounding routing second_thread shapes sharing
            staged_copies staging_workers syncs threads uploads uses waiting_frees)
list(TRANSFORM sources REPLACE ".+" "program/\\0.c")
add_library(scenarios OBJECT ${sources})
target_link_libraries(scenarios PUBLIC cuda_harness scenario_table)
add_library(scenarios_per_thread OBJECT ${sources})
target_link_libraries(scenarios_per_thread PUBLIC cuda_harness_per_thread scenario_table)

add_library(scenario_trials STATIC suite/plan.c suite/trial.c)
target_link_libraries(scenario_trials PUBLIC scenario_table test_harness)

add_library(scenario_plugin MODULE program/plugin.c)
set_target_properties(scenario_plugin PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs/bin)
target_link_libraries(scenario_plugin PRIVATE sim_driver)

asyncfill_add_program(scenarios_sim scenarios kernels_sim)
asyncfill_add_program(scenarios_sim_per_thread scenarios_per_thread kernels_sim)
asyncfill_add_program(scenarios_sim_managed scenarios kernels_sim_managed)
asyncfill_add_suite(test_scenarios suite/test_scenarios.c)
target_link_libraries(test_scenarios PRIVATE scenario_trials)
add_dependencies(test_scenarios scenarios_sim scenarios_sim_per_thread scenarios_sim_managed
                 scenario_plugin asyncfill asyncfill_droppable)
