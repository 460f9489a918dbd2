# cuda_harness is the same for every driver. A program adds one of the kernels_* targets, which
# brings the kernels and a CUDA runtime.
foreach(name cuda_harness cuda_harness_per_thread)
  add_library(${name} STATIC checked_calls.c resources.c instruments.c)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PUBLIC asyncfill_strict ${CMAKE_DL_LIBS} pthread)
endforeach()
target_compile_definitions(cuda_harness_per_thread PUBLIC CUDA_API_PER_THREAD_DEFAULT_STREAM)

# A test program, built into tests/programs/bin.
function(asyncfill_add_program name)
  add_executable(${name})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/programs/bin)
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

function(add_sim_kernels name)
  add_library(${name} STATIC kernels_sim.c)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PUBLIC asyncfill_strict sim_runtime)
endfunction()

add_sim_kernels(kernels_sim)
add_sim_kernels(kernels_sim_managed -DWITH_MANAGED_VARIABLE)
