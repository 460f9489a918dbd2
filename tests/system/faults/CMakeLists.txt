# The library again, with its host allocations passing through failing_host.c. The objects are
# those of a build without link-time optimisation, which would get round the wrapping.
asyncfill_add_preload(asyncfill_failing asyncfill_droppable failing_host.c)
set_target_properties(asyncfill_failing PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_options(asyncfill_failing PRIVATE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=mmap
                    LINKER:--wrap=pthread_attr_init)

# The suite chooses the driver through LD_LIBRARY_PATH.
add_executable(faults_program program/cores.c program/failing.c program/interleaving.c
               program/kept_waits.c program/large.c program/main.c program/process.c program/races.c
               program/shadow.c program/soak.c program/stress.c program/stress_staged.c
               program/sweep.c program/workloads.c)
set_target_properties(faults_program PROPERTIES SKIP_BUILD_RPATH ON ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(faults_program PRIVATE sim_driver ${CMAKE_DL_LIBS})

add_library(faults_output STATIC program_output.c)
target_link_libraries(faults_output PUBLIC test_harness)

foreach(suite failures threads process growth)
  asyncfill_add_suite(test_${suite} test_${suite}.c)
  target_link_libraries(test_${suite} PRIVATE faults_output)
  add_dependencies(test_${suite} faults_program asyncfill asyncfill_failing)
endforeach()
add_dependencies(test_process sim_driver_12 sim_driver_old)
