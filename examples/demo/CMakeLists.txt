# The program that tools/demo runs, for a GPU and for the simulated driver.
set(folder ${PROJECT_BINARY_DIR}/demo/bin)

asyncfill_add_cuda_program(demo_gpu SOURCES legacy.c step_gpu.cu DIRECTORY ${folder})

# The simulated driver alone, without the suites around it, which need Check.
if(NOT BUILD_TESTING)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/sim sim EXCLUDE_FROM_ALL)
endif()
add_executable(demo_simulated legacy.c step_simulated.c)
set_target_properties(demo_simulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
target_compile_options(demo_simulated PRIVATE -g)
target_link_libraries(demo_simulated PRIVATE asyncfill_strict sim_runtime)

add_custom_target(demo DEPENDS demo_gpu demo_simulated sim_driver asyncfill asyncfill_fill
                  asyncfill_command)
