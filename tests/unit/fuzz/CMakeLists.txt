# libFuzzer targets, which tools/fuzz builds and runs.
option(ASYNCFILL_FUZZERS "Build the fuzz targets (needs clang)" OFF)
if(NOT ASYNCFILL_FUZZERS)
  return()
endif()

add_custom_target(fuzzers)
foreach(name record patterns options)
  add_executable(fuzz_${name} fuzz_${name}.c)
  set_target_properties(fuzz_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fuzz)
  target_link_libraries(fuzz_${name} PRIVATE asyncfill_report)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
