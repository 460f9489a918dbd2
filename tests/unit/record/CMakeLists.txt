asyncfill_add_suite(test_record_patterns test_patterns.c)
target_link_libraries(test_record_patterns PRIVATE asyncfill_record_shared)

asyncfill_add_suite(test_record_unwind test_unwind.c)
target_link_libraries(test_record_unwind PRIVATE asyncfill_recorder)
target_compile_options(test_record_unwind PRIVATE -O2 -fomit-frame-pointer)

if(NOT TARGET asyncfill_report)
  return()
endif()

# Drives the recorder with made-up calls on a made-up clock, and reads the record back.
add_library(record_script STATIC script.c)
target_link_libraries(record_script PUBLIC asyncfill_recorder asyncfill_report test_harness)
target_link_options(record_script PUBLIC -fno-lto LINKER:--wrap=clock_gettime)
target_compile_options(record_script PUBLIC -g -fno-optimize-sibling-calls)

foreach(suite file origins cost estimates order)
  asyncfill_add_suite(test_record_${suite} test_${suite}.c)
  target_link_libraries(test_record_${suite} PRIVATE record_script)
endforeach()
# An optimiser peels and copies loops, and so makes several call sites of one.
target_compile_options(test_record_estimates PRIVATE -O0 -U_FORTIFY_SOURCE)

# Two builds of one plugin, with their code at the same offsets.
foreach(name first second)
  add_library(record_plugin_${name} MODULE plugin.c)
  set_target_properties(record_plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/record)
  target_compile_definitions(record_plugin_${name} PRIVATE PLUGIN_NAME=${name})
  target_link_libraries(record_plugin_${name} PRIVATE asyncfill_strict)
  add_dependencies(test_record_file record_plugin_${name})
endforeach()
