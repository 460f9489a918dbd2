asyncfill_add_suite(test_verdicts test_verdicts.c)

asyncfill_add_suite(test_options test_options.c)
target_link_libraries(test_options PRIVATE asyncfill_base)
asyncfill_add_suite(test_cores test_cores.c)
asyncfill_add_suite(test_period test_period.c)
target_link_libraries(test_period PRIVATE asyncfill_base)
asyncfill_add_suite(test_tree test_tree.c)
target_link_libraries(test_tree PRIVATE asyncfill_base)

asyncfill_add_suite(test_fill_logic test_fill_logic.c)
target_link_libraries(test_fill_logic PRIVATE fill_cases fill_cpu_kernels asyncfill_fill_core)

asyncfill_add_suite(test_fill_library test_fill_library.c)
target_compile_definitions(test_fill_library PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")
add_dependencies(test_fill_library asyncfill_fill)

add_subdirectory(sim)
add_subdirectory(record)

if(NOT TARGET asyncfill_command)
  return()
endif()
add_subdirectory(fuzz)

asyncfill_add_suite(test_command_compare test_compare.c
                    ${PROJECT_SOURCE_DIR}/tools/cli/tune/compare.c)
target_link_libraries(test_command_compare PRIVATE asyncfill_cli_common)
