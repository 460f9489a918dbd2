add_library(random_generator STATIC admit.c effects.c feature.c gate.c generate.c loop.c model.c
            order.c print.c program.c)
target_include_directories(random_generator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(random_generator PUBLIC asyncfill_strict)

add_library(random_worker OBJECT addresses.c bulk.c capacity.c large_copies.c machine.c misuse.c
            perform.c runs.c temporaries.c worker.c)
target_link_libraries(random_worker PUBLIC random_generator cuda_harness)
asyncfill_add_program(random_sim random_worker kernels_sim)

add_library(random_campaign STATIC batch.c campaign.c shrink.c tally.c)
target_link_libraries(random_campaign PUBLIC random_generator test_harness)
add_dependencies(random_campaign random_sim asyncfill asyncfill_droppable)

add_executable(random_programs random_programs.c)
set_target_properties(random_programs PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
target_link_libraries(random_programs PRIVATE random_campaign)

asyncfill_add_suite(test_random test_random.c)
target_link_libraries(test_random PRIVATE random_campaign)
