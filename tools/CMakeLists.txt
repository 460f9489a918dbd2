option(ASYNCFILL_BENCHMARKS "Build the benchmarks (they need a GPU to run)" OFF)

add_subdirectory(cli)
if(ASYNCFILL_BENCHMARKS OR (ASYNCFILL_TOP_LEVEL AND BUILD_TESTING))
  add_subdirectory(bench)
endif()
