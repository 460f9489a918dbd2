find_package(Threads REQUIRED)

add_library(sim_headers INTERFACE)
target_include_directories(sim_headers INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(sim_headers INTERFACE asyncfill_strict Threads::Threads)

add_library(fill_cpu_kernels STATIC fill/cpu_kernels.c)
target_include_directories(fill_cpu_kernels PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fill_cpu_kernels PUBLIC asyncfill_strict)

# For programs that also link sim_driver or sim_runtime; see fill/sim_kernels.h.
add_library(fill_sim_kernels STATIC fill/sim_kernels.c)
target_link_libraries(fill_sim_kernels PUBLIC fill_cpu_kernels)

add_library(sim_model OBJECT
  driver/addresses.c driver/allocation.c driver/calls.c driver/capture.c driver/context.c
  driver/control.c driver/device.c driver/errors.c driver/event.c driver/graph.c driver/handles.c
  driver/heap.c driver/kernel.c driver/mapping.c driver/memory.c driver/module.c driver/nodes.c
  driver/operations.c driver/pages.c driver/perform.c driver/pointer.c driver/pool.c
  driver/registry.c driver/resolver.c driver/schedule.c driver/sharing.c driver/state.c
  driver/stream.c driver/tensor.c driver/texture.c driver/transfer.c driver/work.c)
set_target_properties(sim_model PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(sim_model PUBLIC sim_headers ${CMAKE_DL_LIBS})

# -Bsymbolic: like the real driver, it hands out its own functions whatever is preloaded.
function(sim_add_driver name version folder)
  add_library(${name} SHARED ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/driver/entries.c)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME cuda SOVERSION 1 C_VISIBILITY_PRESET hidden
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  target_compile_definitions(${name} PRIVATE SIM_BUILT_VERSION=${version})
  target_link_libraries(${name} PRIVATE sim_model fill_sim_kernels PUBLIC sim_headers)
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic LINKER:-z,nodelete)
endfunction()

sim_add_driver(sim_driver 13000 tests/sim)
sim_add_driver(sim_driver_old 11020 tests/sim/old)
sim_add_driver(sim_driver_12 12000 tests/sim/12)

set(sources_with_streams runtime/streams.c runtime/transfers.c)
add_library(sim_runtime_per_thread OBJECT ${sources_with_streams})
target_compile_definitions(sim_runtime_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
target_link_libraries(sim_runtime_per_thread PRIVATE sim_headers)

add_library(sim_runtime STATIC runtime/controls.c runtime/device.c runtime/memory.c
            runtime/objects.c runtime/program.c runtime/start.c ${sources_with_streams}
            $<TARGET_OBJECTS:sim_runtime_per_thread>)
target_link_libraries(sim_runtime PUBLIC sim_headers ${CMAKE_DL_LIBS})
add_dependencies(sim_runtime sim_driver)
