add_library(test_harness STATIC launch.c output.c scratch.c suite.c
            ${PROJECT_SOURCE_DIR}/src/base/cores.c)
target_include_directories(test_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_harness PUBLIC asyncfill_strict PkgConfig::CHECK ${CMAKE_DL_LIBS} pthread)

# A Check suite, built into tests/bin. It defines test_suite(); see suite.h.
function(asyncfill_add_suite name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_link_libraries(${name} PRIVATE test_harness)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# Stands for tests that could not be built, so that they show as skipped.
function(asyncfill_add_skip name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_library(fill_cases STATIC fill_cases.c)
target_link_libraries(fill_cases PUBLIC test_harness)

add_subdirectory(cuda)
